package subscriptions

import (
	"cmp"
	"strings"

	"github.com/pombo/pombo/internal/input"
)

// Change is an edit to a subscription. Fields that are not given stay as they are.
type Change struct {
	URL           input.Optional[string]           `json:"url"`
	Paused        input.Optional[bool]             `json:"paused"`
	Description   input.Optional[string]           `json:"description"`
	Metadata      input.Optional[input.Strings]    `json:"metadata"`
	Body          input.Optional[Body]             `json:"body"`
	EventTypes    input.Optional[[]string]         `json:"event_types"`
	Filter        input.Optional[string]           `json:"filter"`
	Headers       input.Optional[input.Strings]    `json:"headers"`
	Ordered       input.Optional[bool]             `json:"ordered"`
	CatchUp       input.Optional[*bool]            `json:"catch_up"`
	MaxInFlight   input.Optional[*int]             `json:"max_in_flight"`
	RateLimit     input.Optional[float64]          `json:"rate_limit"`
	Timeout       input.Optional[*input.Duration]  `json:"timeout"`
	RetrySchedule input.Optional[[]input.Duration] `json:"retry_schedule"`
	RetryStatuses input.Optional[[]int]            `json:"retry_statuses"`
}

// Draft is a subscription to create. Only the URL is required.
type Draft struct {
	Change
	ID     *string `json:"id"`
	Secret *string `json:"secret"`
}

const defaultMaxInFlight = 32

// applyTo returns settings with the change made, or an error that names a bad value.
func (c *Change) applyTo(settings Settings) (Settings, error) {
	if err := c.check(); err != nil {
		return settings, err
	}
	isNew, wasOrdered := settings.URL == "", settings.Ordered
	c.URL.ApplyTo(&settings.URL)
	c.Description.ApplyTo(&settings.Description)
	c.Body.ApplyTo(&settings.Body)
	c.EventTypes.ApplyTo(&settings.EventTypes)
	c.Filter.ApplyTo(&settings.Filter)
	c.Ordered.ApplyTo(&settings.Ordered)
	c.RateLimit.ApplyTo(&settings.RateLimit)
	c.RetrySchedule.ApplyTo(&settings.RetrySchedule)
	c.RetryStatuses.ApplyTo(&settings.RetryStatuses)
	// A catch-up sends old events after newer ones, so an ordered subscription has to ask for it.
	if c.CatchUp.Value != nil {
		settings.CatchUp = *c.CatchUp.Value
	} else if isNew || c.CatchUp.Given || settings.Ordered && !wasOrdered {
		settings.CatchUp = !settings.Ordered
	}
	if c.Metadata.Given {
		settings.Metadata = c.Metadata.Value
	}
	if c.MaxInFlight.Given {
		settings.MaxInFlight = valueOf(c.MaxInFlight.Value)
	}
	if c.Timeout.Given {
		settings.Timeout = valueOf(c.Timeout.Value)
	}

	settings.Body = cmp.Or(settings.Body, Envelope)
	settings.MaxInFlight = cmp.Or(settings.MaxInFlight, defaultMaxInFlight)
	settings.Filter = strings.TrimSpace(settings.Filter)
	var err error
	settings.URL, err = normalURL(settings.URL)
	return settings, err
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
