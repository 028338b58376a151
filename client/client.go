// Package client calls pombo's REST API. It needs only the standard library.
//
// A [Client] makes the calls that concern the whole service, and gives out a [Tenant] for
// those that concern one customer. Both are safe for concurrent use.
//
// A call that is safe to repeat is repeated after a network failure, a 429 or a 5xx. That
// covers publishing, because the client gives each event an id before it first sends it.
// A refusal by the service is an [*Error].
package client

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	defaultRetries  = 5
	tryTimeout      = 75 * time.Second // past the longest wait for the feed or for a test event
	idleConnections = 256              // with net/http's default of two, concurrent publishers would dial for most calls
)

// Client calls one pombo service with one key or token.
type Client struct {
	base          string
	authorization string
	http          http.Client
	retries       int
}

// Option changes a default of [New].
type Option func(*Client)

// WithHTTPClient sends requests with h's transport and timeout. Redirects are never followed.
func WithHTTPClient(h *http.Client) Option {
	return func(c *Client) { c.http = *h }
}

// WithRetries sets how often a failed call is repeated. The default is 5, which takes about
// 8 seconds unless the service asks for longer waits.
func WithRetries(retries int) Option {
	return func(c *Client) { c.retries = retries }
}

// New returns a client of the service at baseURL, such as "https://pombo.example.com".
// key is an API key or a tenant's token.
func New(baseURL, key string, options ...Option) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	key = strings.TrimSpace(key)
	switch { // Neither value is quoted: one may have been given for the other.
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("pombo's URL must begin with http:// or https:// and a host")
	case base.User != nil || base.RawQuery != "" || base.ForceQuery || base.Fragment != "":
		return nil, errors.New("pombo's URL must not have a user name, a query or a fragment")
	case key == "" || strings.ContainsFunc(key, unicode.IsControl):
		return nil, errors.New("the API key or token must be one line of text")
	}
	c := &Client{
		base: strings.TrimRight(base.String(), "/"), authorization: "Bearer " + key,
		http: http.Client{Transport: newTransport(), Timeout: tryTimeout}, retries: defaultRetries,
	}
	for _, option := range options {
		option(c)
	}
	// A redirected POST would be sent again as a GET, whose 200 would pass for success.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
	}
}

// Close closes the connections that are kept for later calls. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Ready returns nil if the service can accept events now. It asks only once.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.try(ctx, request{method: http.MethodGet, path: path{text: "/readyz"}})
	return err
}
