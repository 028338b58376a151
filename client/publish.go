package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// The most that one [Tenant.PublishBatch] takes.
const (
	MaxBatchEvents = 1000
	MaxBatchBytes  = 16 << 20
)

// Event is an event to publish. Type and Data are required.
type Event struct {
	// ID is unique in the tenant, and publishing it again sends nothing more. When it is empty the
	// client makes one up. One derived from your own records also makes a restart safe.
	ID          string          `json:"id,omitzero"`
	Type        string          `json:"type"`
	Timestamp   time.Time       `json:"timestamp,omitzero"`    // when it happened; by default, when it is accepted
	OrderingKey string          `json:"ordering_key,omitzero"` // ordered subscriptions get one key's events in order
	DeliverAt   time.Time       `json:"deliver_at,omitzero"`   // holds it back until then
	Data        json.RawMessage `json:"data,omitzero"`         // any JSON value; receivers get these very bytes
	Tags        []string        `json:"tags,omitzero"`         // to find it by, such as "order:1042"; not in the body
}

// Receipt says that an event is durably stored.
type Receipt struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	Timestamp  time.Time `json:"timestamp"`
	Deliveries int       `json:"deliveries"`      // how many subscriptions want it
	Tenant     string    `json:"tenant,omitzero"` // only from PublishAcross
}

// NewEventID returns a unique id, such as the client gives to an event that has none. Later ones
// sort later, so they are added at one end of the database's index.
func NewEventID() string {
	return fmt.Sprintf("evt_%011x%.20s", time.Now().UnixMilli(), rand.Text())
}

// Publish stores an event, and returns once it is durable. With an error the receipt still has
// the event's ID, under which it is safe to publish again.
func (t Tenant) Publish(ctx context.Context, event Event) (Receipt, error) {
	body, err := event.appendJSON(nil, "")
	if err != nil {
		return Receipt{ID: event.ID}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	receipt, err := call[Receipt](ctx, t.client, publishing(t.path.join("events"), body))
	if err == nil && receipt.ID != event.ID {
		err = errNotPombo
	}
	if err != nil {
		return Receipt{ID: event.ID}, err
	}
	return receipt, nil
}

// PublishBatch stores all of the events or none, and returns their receipts in order. With an
// error from the service the receipts still have the events' IDs.
func (t Tenant) PublishBatch(ctx context.Context, events []Event) (receipts []Receipt, err error) {
	mixed := make([]TenantEvent, len(events))
	for i, event := range events {
		mixed[i].Event = event
	}
	return t.client.publishMany(ctx, t.path.join("events", "batch"), mixed)
}

// TenantEvent is an event with its tenant's id.
type TenantEvent struct {
	Tenant string `json:"tenant,omitzero"`
	Event
}

// PublishAcross is [Tenant.PublishBatch] for the events of many tenants.
func (c *Client) PublishAcross(ctx context.Context, events []TenantEvent) ([]Receipt, error) {
	return c.publishMany(ctx, v1.join("events"), events)
}

func (c *Client) publishMany(ctx context.Context, p path, events []TenantEvent) (receipts []Receipt, err error) {
	if len(events) == 0 {
		return nil, nil
	}
	body := []byte(`{"events":[`)
	for i, event := range events {
		if body, err = event.appendJSON(body, event.Tenant); err != nil {
			return nil, fmt.Errorf("%w: events[%d]: %w", ErrInvalid, i, err)
		}
		body, receipts = append(body, ','), append(receipts, Receipt{ID: event.ID, Tenant: event.Tenant})
	}
	body = append(body[:len(body)-1], "]}"...)

	answer, err := call[page[Receipt]](ctx, c, publishing(p, body))
	if err == nil && len(answer.Data) != len(events) {
		err = errNotPombo
	}
	if err != nil {
		return receipts, err
	}
	return answer.Data, nil
}

func publishing(p path, body []byte) request {
	return request{method: http.MethodPost, path: p, body: body, repeatable: true}
}

// appendJSON gives the event an id if it lacks one, and writes it.
func (e *Event) appendJSON(out []byte, tenant string) ([]byte, error) {
	if e.ID == "" {
		e.ID = NewEventID()
	}
	rest := TenantEvent{tenant, *e}
	rest.Data = nil
	return appendWithData(out, rest, e.Data)
}

// appendWithData writes an object with one more field. The data goes in by hand,
// because encoding/json would compact and escape it.
func appendWithData(out []byte, fields any, data json.RawMessage) ([]byte, error) {
	if !json.Valid(data) {
		return nil, errNotJSON
	}
	object, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	if out = append(out, object[:len(object)-1]...); len(object) > len("{}") {
		out = append(out, ',')
	}
	return append(append(append(out, `"data":`...), data...), '}'), nil
}

var errNotJSON = errors.New("data: must be one JSON value")
