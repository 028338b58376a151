// Package outbound makes one guarded, bounded POST.
package outbound

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// LongestTimeout is the most that an attempt may be given.
const LongestTimeout = 60 * time.Second

// Config is the operator's settings for outgoing requests.
type Config struct {
	Guard    Guard
	Proxy    *url.URL
	Roots    *x509.CertPool // the system's when nil
	Resolver *net.Resolver  // the system's when nil
}

// Sender is safe for concurrent use.
type Sender struct {
	config  Config
	sockets *budget
	pools   *cache[poolKey, *pool]
	tokens  *cache[tokenKey, *tokenSource]
}

// NewSender returns a Sender.
func NewSender(config Config) *Sender {
	if config.Resolver == nil {
		config.Resolver = &net.Resolver{Dial: dialNameServer}
	}
	return &Sender{
		config:  config,
		sockets: &budget{limit: socketLimit(openFileLimit())},
		pools:   newCache[poolKey](mostPools, poolLifetime, (*pool).close),
		tokens:  newCache[tokenKey](mostTokens, longestTokenLifetime, func(*tokenSource) {}),
	}
}

// Sockets returns how many requests may be in flight at once. Within that number no request
// lacks a socket.
func (s *Sender) Sockets() int { return s.sockets.limit / socketsPerDial }

// Close drops idle connections and tokens.
func (s *Sender) Close() {
	s.pools.clear()
	s.tokens.clear()
}

// Request is one POST.
type Request struct {
	Tenant   string
	Owner    string // identifies the subscription, whose OAuth2 token no other may use
	URL      *url.URL
	Header   http.Header // keys are sent as they stand; Post does not change it
	TLS      TLS
	Auth     *Auth
	Body     []byte
	Timeout  time.Duration
	KeepBody bool // of a 2xx too

	forToken bool // the reply's body is what matters, so more is kept and it is waited for
}

// Fault is why a request got no response.
type Fault int

// The faults.
const (
	NoFault     Fault = iota
	Unreachable       // DNS, connection or TLS
	TimedOut
	Refused // by the guard
	Ours    // the egress proxy is down, or no sockets are left
	NoToken // the OAuth2 token endpoint failed, so the request was not sent
)

// Reply is what came of a Request.
type Reply struct {
	Status     int
	Location   string
	RetryAfter string // as it came; Wait reads it
	Body       string

	Fault Fault
	Error string // never holds the URL's path or query, where people put tokens

	Started  time.Time
	Duration time.Duration
	// Earlier holds the requests of this Post that the endpoint may have read before this one was
	// sent, oldest first. They belong on record, whatever this reply's Fault, but decide nothing.
	Earlier []Reply
}

// after returns the reply with another as its last predecessor.
func (r Reply) after(previous Reply) Reply {
	earlier := previous.Earlier
	previous.Earlier = nil
	r.Earlier = append(append(earlier, previous), r.Earlier...)
	return r
}

// Post sends the request and follows no redirect. The timeout covers all of it: fetching a token,
// connecting, and any resends.
func (s *Sender) Post(ctx context.Context, request Request) Reply {
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	switch auth := request.Auth; {
	case auth == nil:
		return s.send(ctx, request, "")
	case auth.Type == OAuth2:
		return s.sendWithToken(ctx, request)
	default:
		return s.send(ctx, request, "Basic "+basicCredentials(auth.Username, auth.Password))
	}
}

func basicCredentials(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

var acceptAnything = []string{"*/*"}

// completeHeader returns a copy of the header with what every request needs. Keys are in the case
// that their owner chose, so Header.Get would miss them.
func completeHeader(given http.Header, authorization string) http.Header {
	header := make(http.Header, len(given)+2)
	maps.Copy(header, given)
	hasAccept := false
	for name := range given {
		switch {
		case strings.EqualFold(name, "Accept"):
			hasAccept = true
		case strings.EqualFold(name, "Authorization") && authorization != "":
			delete(header, name)
		case strings.EqualFold(name, "User-Agent") && name != "User-Agent":
			header["User-Agent"] = []string{""} // or net/http would send its own too
		}
	}
	if !hasAccept { // Firewalls take a request without it for a bot's.
		header["Accept"] = acceptAnything
	}
	if authorization != "" {
		header["Authorization"] = []string{authorization}
	}
	return header
}
