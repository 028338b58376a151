package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	pageSize        = 100
	requestTimeout  = 2 * time.Minute
	maxProblemBytes = 4 << 10
)

// The answers from pombo that asking again cannot change.
var (
	ErrCursorExpired = errors.New("pombo no longer has the events after the cursor")
	ErrRejected      = errors.New("pombo rejected the request")
)

// Feed says where a tenant's feed is.
type Feed struct {
	URL            string       // pombo's base URL
	Token          string       // the tenant's token, or an API key that may read
	Tenant         string       // whose events to follow
	SubscriptionID string       // only the events that it wants; all the tenant's when empty
	Client         *http.Client // http.DefaultClient when nil
}

type page struct {
	Envelopes  []json.RawMessage `json:"data"`
	NextCursor string            `json:"next_cursor"`
}

func (f Feed) validate() error {
	base, err := url.Parse(f.URL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return errors.New("the feed's URL must begin with http:// or https://")
	}
	if f.Token == "" || f.Tenant == "" {
		return errors.New("the feed needs a Token and a Tenant")
	}
	return nil
}

// read returns the page after cursor. pombo waits up to wait for it to have an event.
func (f Feed) read(ctx context.Context, cursor string, wait time.Duration) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.pageURL(cursor, wait), nil)
	if err != nil {
		return page{}, err
	}
	req.Header.Set("Authorization", "Bearer "+f.Token)
	resp, err := f.Client.Do(req)
	if err != nil {
		return page{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return page{}, problem(resp)
	}

	var next page
	if err := json.NewDecoder(resp.Body).Decode(&next); err != nil {
		return page{}, fmt.Errorf("read the feed: %w", err)
	}
	if next.NextCursor == "" {
		return page{}, errors.New("read the feed: the answer has no next_cursor; is the URL pombo's?")
	}
	return next, nil
}

func (f Feed) pageURL(cursor string, wait time.Duration) string {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	if wait > 0 {
		query.Set("wait", wait.String())
	}
	if f.SubscriptionID != "" {
		query.Set("subscription_id", f.SubscriptionID)
	}
	return strings.TrimSuffix(f.URL, "/") + "/v1/tenants/" + url.PathEscape(f.Tenant) + "/feed?" + query.Encode()
}

func problem(resp *http.Response) error {
	var document struct {
		Detail string `json:"detail"`
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxProblemBytes)).Decode(&document) // a proxy's page has no detail
	answer := fmt.Sprintf("status %d, %q", resp.StatusCode, document.Detail)

	switch status := resp.StatusCode; {
	case status == http.StatusGone:
		return fmt.Errorf("%w: %s", ErrCursorExpired, answer)
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return fmt.Errorf("read the feed: %s", answer)
	default:
		return fmt.Errorf("%w: %s", ErrRejected, answer)
	}
}
