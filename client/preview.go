package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// Trial is an event to preview: a stored one by its EventID, or else Type, Data and Tags.
type Trial struct {
	EventID string          `json:"event_id,omitzero"`
	Type    string          `json:"type,omitzero"`
	Data    json.RawMessage `json:"-"`
	Tags    []string        `json:"tags,omitzero"`

	// Unless they are nil, these stand in for the subscription's own.
	Filter    *string `json:"filter,omitzero"`
	Transform *string `json:"transform,omitzero"`
	Body      *Body   `json:"body,omitzero"`
}

// SentRequest is what pombo sends to an endpoint, with the values of credentials hidden.
type SentRequest struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// Preview is what a subscription would get for an event.
type Preview struct {
	Matches bool `json:"matches"` // whether it wants the event
	SentRequest
}

// Preview shapes and signs an event for a subscription, and sends nothing.
func (t Tenant) Preview(ctx context.Context, subscriptionID string, trial Trial) (preview Preview, err error) {
	r := change(http.MethodPost, t.subscription(subscriptionID).join("preview"), trial).safeToRepeat()
	if trial.Data != nil {
		if r.body, err = appendWithData(nil, trial, trial.Data); err != nil {
			return preview, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	return call[Preview](ctx, t.client, r)
}
