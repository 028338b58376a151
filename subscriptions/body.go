package subscriptions

import (
	"context"
	"sync"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/shape"
	"github.com/pombo/pombo/internal/webhook"
)

// candidateOf returns a stored event as filters and transforms see it.
func candidateOf(event *webhook.Event) (*expr.Event, error) {
	_, data, err := event.Body()
	return &expr.Event{ID: event.ID(), Tenant: event.Tenant, Type: event.Type, Timestamp: event.Timestamp(), Tags: event.Tags, Data: data}, err
}

// A Shaper makes the bodies of one Format. The same event always gives the same bytes.
type Shaper struct {
	body      Body
	transform func() (*expr.Transform, error) // nil without one
}

// Shaper returns the format's shaper, which compiles the transform when it first needs it.
func (f Format) Shaper() Shaper {
	s := Shaper{body: f.Body}
	if f.Transform != "" {
		s.transform = sync.OnceValues(func() (*expr.Transform, error) { return expr.CompileTransform(f.Transform) })
	}
	return s
}

// ContentType returns the media type of one event's body.
func (s Shaper) ContentType() string {
	if s.body == CloudEvents {
		return shape.CloudEventContentType
	}
	return "application/json"
}

// Shape returns the body for one event. It fails if the transform does, or if the event is damaged.
func (s Shaper) Shape(ctx context.Context, event *webhook.Event) ([]byte, error) {
	envelope, data, err := event.Body()
	switch {
	case err != nil, s.transform == nil && s.body == Envelope:
		return envelope, err
	case s.transform == nil && s.body == Raw:
		return data, nil
	}
	candidate, _ := candidateOf(event) // its body has just been read
	if s.transform != nil {
		return s.shapeWithTransform(ctx, candidate)
	}
	if s.body == CloudEvents {
		return shape.CloudEvent(candidate), nil
	}
	return shape.Chat(string(s.body), candidate, nil), nil
}

func (s Shaper) shapeWithTransform(ctx context.Context, event *expr.Event) ([]byte, error) {
	transform, err := s.transform()
	if err != nil {
		return nil, err
	}
	if s.body.IsChat() {
		text, err := transform.Text(ctx, event)
		return shape.Chat(string(s.body), event, &text), err
	}
	value, err := transform.JSON(ctx, event)
	if err != nil || s.body != CloudEvents {
		return value, err
	}
	return shape.CloudEvent(&expr.Event{ID: event.ID, Tenant: event.Tenant, Type: event.Type, Timestamp: event.Timestamp, Data: value}), nil
}
