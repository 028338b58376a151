package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// EventType is an entry in the catalogue. A type needs none to be published.
type EventType struct {
	Name        string          `json:"name,omitzero"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema,omitzero"`  // a JSON Schema that every event's data must fit
	Example     json.RawMessage `json:"example,omitzero"` // the data of test events
	CreatedAt   time.Time       `json:"created_at,omitzero"`
	UpdatedAt   time.Time       `json:"updated_at,omitzero"`
}

// eventTypePath does without join, since a type's name may have slashes.
func eventTypePath(name string) path {
	if name == "" {
		return path{err: fmt.Errorf("%w: the event type has no name", ErrInvalid)}
	}
	return path{text: v1.text + "/event-types/" + url.PathEscape(name)}
}

// PutEventType adds an entry to the catalogue, or replaces the one of that name.
func (c *Client) PutEventType(ctx context.Context, t EventType) (EventType, error) {
	return call[EventType](ctx, c, t.put())
}

// PutEventTypeIfMatch replaces an entry unless it has changed since [Client.EventTypeWithETag] read it.
func (c *Client) PutEventTypeIfMatch(ctx context.Context, t EventType, etag ETag) (EventType, error) {
	return call[EventType](ctx, c, t.put().onlyIf(etag))
}

func (t EventType) put() request {
	entry := EventType{Description: t.Description, Schema: t.Schema, Example: t.Example}
	return change(http.MethodPut, eventTypePath(t.Name), entry).safeToRepeat()
}

// EventTypes lists the catalogue.
func (c *Client) EventTypes(ctx context.Context) iter.Seq2[EventType, error] {
	return list[EventType](ctx, c, v1.join("event-types"), nil)
}

// EventType returns one entry of the catalogue.
func (c *Client) EventType(ctx context.Context, name string) (EventType, error) {
	return call[EventType](ctx, c, get(eventTypePath(name), nil))
}

// EventTypeWithETag returns one entry with its version.
func (c *Client) EventTypeWithETag(ctx context.Context, name string) (EventType, ETag, error) {
	return callWithETag[EventType](ctx, c, get(eventTypePath(name), nil))
}

// DeleteEventType takes an entry out of the catalogue. Events of its type are then unchecked.
func (c *Client) DeleteEventType(ctx context.Context, name string) error {
	return c.delete(ctx, eventTypePath(name))
}
