package receiverkit

import (
	"context"
	"encoding/json"
	"fmt"
)

// Routes picks a Handler by event type.
type Routes map[string]Handler

// Handle is a Handler. It accepts and ignores a type with no route, because senders add types
// without notice.
func (r Routes) Handle(ctx context.Context, event Event) error {
	if handle, ok := r[event.Type]; ok {
		return handle(ctx, event)
	}
	return nil
}

// Typed returns a Handler that decodes the event's Data for handle. Data that does not fit T
// is ErrMalformed.
func Typed[T any](handle func(ctx context.Context, event Event, data T) error) Handler {
	return func(ctx context.Context, event Event) error {
		var data T
		if err := json.Unmarshal(event.Data, &data); err != nil {
			return fmt.Errorf("%w: decode its data: %w", ErrMalformed, err)
		}
		return handle(ctx, event, data)
	}
}
