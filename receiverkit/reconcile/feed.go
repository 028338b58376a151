package reconcile

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pombo/pombo/client"
)

const (
	pageSize       = 100
	requestTimeout = 2 * time.Minute
)

// The answers from pombo that asking again cannot change.
var (
	ErrCursorExpired = client.ErrCursorExpired
	ErrRejected      = errors.New("pombo rejected the request")
)

// Feed says where a tenant's feed is.
type Feed struct {
	URL            string       // pombo's base URL
	Token          string       // the tenant's token, or an API key that may read
	Tenant         string       // whose events to follow
	SubscriptionID string       // only the events that it wants; all the tenant's when empty
	Client         *http.Client // optional
}

func (f Feed) tenant() (client.Tenant, error) {
	if f.Tenant == "" {
		return client.Tenant{}, errors.New("the feed needs a Tenant")
	}
	options := []client.Option{client.WithRetries(0)} // Run has its own backoff, and CatchUp stops at an error
	if f.Client != nil {
		options = append(options, client.WithHTTPClient(f.Client))
	}
	pombo, err := client.New(f.URL, f.Token, options...)
	if err != nil {
		return client.Tenant{}, err
	}
	return pombo.Tenant(f.Tenant), nil
}

// page returns the events after cursor. pombo waits up to wait for there to be one.
func (r *Reconciler) page(ctx context.Context, cursor string, wait time.Duration) (client.FeedPage, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	page, err := r.tenant.Feed(ctx, client.FeedQuery{Cursor: cursor, SubscriptionID: r.feed.SubscriptionID, PageSize: pageSize, Wait: wait})
	_, answered := errors.AsType[*client.Error](err)
	switch {
	case err == nil, errors.Is(err, ErrCursorExpired):
		return page, err
	case answered && !client.Temporary(err), errors.Is(err, client.ErrInvalid):
		return page, fmt.Errorf("%w: %w", ErrRejected, err)
	default:
		return page, fmt.Errorf("read the feed: %w", err)
	}
}
