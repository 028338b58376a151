package subscriptions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
)

// Body is what a subscription gets as a request's body.
type Body string

// The kinds of body.
const (
	Envelope    Body = "envelope"
	Raw         Body = "raw" // the data alone
	CloudEvents Body = "cloudevents"
	Slack       Body = "slack"
	Teams       Body = "teams"
	Discord     Body = "discord"
)

// Bodies lists every kind.
var Bodies = []Body{Envelope, Raw, CloudEvents, Slack, Teams, Discord}

// IsChat reports whether the body is a message for a chat service.
func (b Body) IsChat() bool { return b == Slack || b == Teams || b == Discord }

// Batch says how many events may share a request, and how long the first may wait for the others.
type Batch struct {
	MaxEvents int            `json:"max_events"`
	MaxWait   input.Duration `json:"max_wait"`
}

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

// Format is the settings that decide where a request goes and what its body is.
// They are kept after a change, so that history can show what was sent.
type Format struct {
	URL       string `json:"url"`
	Body      Body   `json:"body"`
	Transform string `json:"transform"`
	Batch     Batch  `json:"batch,omitzero"`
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

const defaultMaxInFlight = 32

// applyTo returns settings with the change made, or an error that names a bad value.
// The URL and the credentials are left to applyEndpoint.
func (c *Change) applyTo(settings Settings, defaults Defaults) (Settings, error) {
	isNew, wasOrdered := settings.URL == "", settings.Ordered
	c.Description.ApplyTo(&settings.Description)
	c.Body.ApplyTo(&settings.Body)
	c.Transform.ApplyTo(&settings.Transform)
	c.EventTypes.ApplyTo(&settings.EventTypes)
	c.Filter.ApplyTo(&settings.Filter)
	c.Signing.ApplyTo(&settings.Signing)
	c.Ordered.ApplyTo(&settings.Ordered)
	c.RateLimit.ApplyTo(&settings.RateLimit)
	c.RetrySchedule.ApplyTo(&settings.RetrySchedule)
	c.RetryStatuses.ApplyTo(&settings.RetryStatuses)
	c.SuccessStatuses.ApplyTo(&settings.SuccessStatuses)
	applyPointer(c.Batch, &settings.Batch)
	applyPointer(c.MaxInFlight, &settings.MaxInFlight)
	applyPointer(c.Timeout, &settings.Timeout)
	if c.Metadata.Given {
		settings.Metadata = c.Metadata.Value
	}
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
	return settings, cmp.Or(c.check(), settings.check())
}

// applyPointer is for a field whose zero value is invalid, so that only null can mean none.
func applyPointer[T any](field input.Optional[*T], target *T) {
	if field.Given {
		*target = *cmp.Or(field.Value, new(T))
	}
}
