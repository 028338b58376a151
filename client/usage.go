package client

import (
	"context"
	"iter"
	"time"
)

// Usage is what one tenant used on one UTC day.
type Usage struct {
	Date      string `json:"date"` // such as 2027-01-02
	Tenant    string `json:"tenant"`
	Events    int64  `json:"events"`
	Attempts  int64  `json:"attempts"`
	Succeeded int64  `json:"succeeded"` // deliveries
	Failed    int64  `json:"failed"`
}

// Usage lists all tenants' usage on each day that a period touches, oldest first. Either time may be zero.
func (c *Client) Usage(ctx context.Context, since, until time.Time) iter.Seq2[Usage, error] {
	return c.usage(ctx, v1, since, until)
}

// Usage is [Client.Usage] for one tenant.
func (t Tenant) Usage(ctx context.Context, since, until time.Time) iter.Seq2[Usage, error] {
	return t.client.usage(ctx, t.path, since, until)
}

func (c *Client) usage(ctx context.Context, p path, since, until time.Time) iter.Seq2[Usage, error] {
	return list[Usage](ctx, c, p.join("usage"), query{"since": timeParameter(since), "until": timeParameter(until)})
}
