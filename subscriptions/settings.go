package subscriptions

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
)

// Settings are the parts of a subscription that its owner sets and may read back.
type Settings struct {
	Format
	Description     string            `json:"description"`
	Metadata        map[string]string `json:"metadata"`
	EventTypes      []string          `json:"event_types"`
	Filter          string            `json:"filter"`
	Signing         []string          `json:"signing"`
	Ordered         bool              `json:"ordered"`
	CatchUp         bool              `json:"catch_up"` // a document of format 1 lacks it, which means false
	MaxInFlight     int               `json:"max_in_flight"`
	RateLimit       float64           `json:"rate_limit,omitzero"`
	Timeout         input.Duration    `json:"timeout,omitzero"`        // the operator's when zero
	RetrySchedule   []input.Duration  `json:"retry_schedule,omitzero"` // the operator's when nil
	RetryStatuses   []int             `json:"retry_statuses"`
	SuccessStatuses []int             `json:"success_statuses"`
}

// IsSuccess reports whether a reply's status means that a request was delivered.
func (s *Settings) IsSuccess(status int) bool {
	return status/100 == 2 || slices.Contains(s.SuccessStatuses, status)
}

// Change is an edit to a subscription. Fields that are not given stay as they are,
// and null returns one to its default.
type Change struct {
	URL             input.Optional[string]           `json:"url"`
	Paused          input.Optional[bool]             `json:"paused"`
	Description     input.Optional[string]           `json:"description"`
	Metadata        input.Optional[input.Strings]    `json:"metadata"`
	Body            input.Optional[Body]             `json:"body"`
	Transform       input.Optional[string]           `json:"transform"`
	Batch           input.Optional[*Batch]           `json:"batch"`
	EventTypes      input.Optional[[]string]         `json:"event_types"`
	Filter          input.Optional[string]           `json:"filter"`
	Signing         input.Optional[[]string]         `json:"signing"`
	Headers         input.Optional[input.Strings]    `json:"headers"`
	Auth            input.Optional[*outbound.Auth]   `json:"auth"`
	TLS             input.Optional[outbound.TLS]     `json:"tls"`
	Ordered         input.Optional[bool]             `json:"ordered"`
	CatchUp         input.Optional[*bool]            `json:"catch_up"`
	MaxInFlight     input.Optional[*int]             `json:"max_in_flight"`
	RateLimit       input.Optional[float64]          `json:"rate_limit"`
	Timeout         input.Optional[*input.Duration]  `json:"timeout"`
	RetrySchedule   input.Optional[[]input.Duration] `json:"retry_schedule"`
	RetryStatuses   input.Optional[[]int]            `json:"retry_statuses"`
	SuccessStatuses input.Optional[[]int]            `json:"success_statuses"`

	IfMatch string `json:"-"` // as the header of that name: the change is refused unless it has the subscription's ETag
}

// Draft is a subscription to create. Only the URL is required.
type Draft struct {
	Change
	ID         *string `json:"id"`
	Secret     *string `json:"secret"`      // one is generated for nil
	WeakSecret bool    `json:"weak_secret"` // lets it be short, for an endpoint that has it already
}

// setEach has a row for each setting but the URL and CatchUp, with its bounds. Of several errors it returns the first.
func (c *Change) setEach(s *Settings) error {
	return cmp.Or(
		set("description", c.Description, &s.Description, bytesAtMost(1<<10, func(text string) int { return len(text) })),
		set("metadata", c.Metadata, (*input.Strings)(&s.Metadata), bytesAtMost(4<<10, sizeOf)),
		set("ordered", c.Ordered, &s.Ordered, nil),
		setOrNull("max_in_flight", c.MaxInFlight, &s.MaxInFlight, between(1, 256, "1 to 256")),
		set("rate_limit", c.RateLimit, &s.RateLimit, between(0.001, 1_000_000, "0.001 to 1000000 attempts a second, or null for none")),
		setOrNull("timeout", c.Timeout, &s.Timeout, CheckTimeout),
		set("event_types", c.EventTypes, &s.EventTypes, listOf(500, "entries at most; a prefix such as invoice.* covers many", checkPattern)),
		set("retry_schedule", c.RetrySchedule, &s.RetrySchedule, listOf(20, "steps at most", between(input.Duration(time.Second), input.Duration(24*time.Hour), "1s to 24h"))),
		set("retry_statuses", c.RetryStatuses, &s.RetryStatuses, listOf(100, "entries at most", checkRetryStatus)),
		set("success_statuses", c.SuccessStatuses, &s.SuccessStatuses, listOf(100, "entries at most", checkSuccessStatus)),
		set("signing", c.Signing, &s.Signing, checkProfileNames),
		setOrNull("batch", c.Batch, &s.Batch, checkBatch),
		set("body", c.Body, &s.Body, nil),
		set("filter", c.Filter, &s.Filter, nil),
		set("transform", c.Transform, &s.Transform, nil),
	)
}

func checkRetryStatus(field string, status int) error {
	return require(status/100 == 4 && status != http.StatusGone, "%s: must be a 4xx status other than 410; 3xx and 5xx are always retried", field)
}

func checkSuccessStatus(field string, status int) error {
	return require(status/100 == 3, "%s: must be a 3xx status; a 2xx always means delivered", field)
}

const defaultMaxInFlight = 32

// applyTo returns settings with the change made, or an error that names a bad value.
// The URL and the credentials are left to applyEndpoint.
func (c *Change) applyTo(settings Settings, defaults Defaults) (Settings, error) {
	isNew, wasOrdered := settings.URL == "", settings.Ordered
	err := c.setEach(&settings)
	// A catch-up sends old events after newer ones, so an ordered subscription has to ask for it.
	if c.CatchUp.Value != nil {
		settings.CatchUp = *c.CatchUp.Value
	} else if isNew || c.CatchUp.Given || settings.Ordered && !wasOrdered {
		settings.CatchUp = !settings.Ordered
	}
	// The default is copied, so that a later change of it cannot break a receiver.
	if settings.Signing == nil {
		settings.Signing = slices.Clone(defaults.Signing)
	}
	settings.Body = cmp.Or(settings.Body, Envelope)
	settings.MaxInFlight = cmp.Or(settings.MaxInFlight, defaultMaxInFlight)
	settings.Filter, settings.Transform = strings.TrimSpace(settings.Filter), strings.TrimSpace(settings.Transform)
	return settings, cmp.Or(err, settings.check())
}
