package client

import (
	"context"
	"iter"
)

// Search selects among all tenants' events or deliveries. Give ID or Tag, not both.
type Search struct {
	ID       string // of an event or, among deliveries, of a delivery too
	Tag      string
	Status   DeliveryStatus // an event has it if any of its deliveries does
	PageSize int            // how many each call fetches; 50 when zero, 250 at most
}

func (s Search) query() query {
	return query{"id": s.ID, "tag": s.Tag, "status": string(s.Status), "limit": countParameter(s.PageSize)}
}

// SearchEvents lists events of all tenants, newest first.
func (c *Client) SearchEvents(ctx context.Context, search Search) iter.Seq2[StoredEvent, error] {
	return list[StoredEvent](ctx, c, v1.join("events"), search.query())
}

// SearchDeliveries lists deliveries of all tenants, newest first.
func (c *Client) SearchDeliveries(ctx context.Context, search Search) iter.Seq2[Delivery, error] {
	return list[Delivery](ctx, c, v1.join("deliveries"), search.query())
}
