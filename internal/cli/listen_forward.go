package cli

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/version"
	"github.com/pombo/pombo/signing"
)

const (
	forwardTimeout = 5 * time.Minute // a developer may be at a breakpoint
	redialEvery    = 500 * time.Millisecond
	replyBytes     = 4 << 10
)

// forwarder posts events to a developer's own server, and prints what comes of each.
type forwarder struct {
	term terminal
	format
	transport *http.Transport
	schemes   []*signing.Scheme
	url       *url.URL
	keys      []*signing.Key
	raw       bool // send the data alone
}

// forwarded is a line of listen --json.
type forwarded struct {
	EventID   string `json:"event_id"`
	EventType string `json:"event_type"`
	client.Attempt
}

// forward posts an event once, waiting for as long as nothing takes the connection.
func (f *forwarder) forward(ctx context.Context, event client.FeedEvent) {
	attempt, err := f.post(ctx, event)
	if isDialError(err) && ctx.Err() == nil {
		f.term.notef("Waiting for %s, and losing nothing: %v", f.url.Host, err)
	}
	for isDialError(err) && ctx.Err() == nil {
		pause(ctx, redialEvery)
		attempt, err = f.post(ctx, event)
	}
	if err != nil {
		attempt.Error = err.Error() + remedyFor(err)
	}

	if f.JSON {
		_ = f.term.printJSON(forwarded{event.ID, event.Type, attempt}) // the event has gone, whoever is watching
		return
	}
	line := attempt.StartedAt.Format(time.TimeOnly) + "  " + event.Type + "  " + event.ID + "  " + outcomeOf(attempt)
	if reply := strings.TrimSpace(attempt.ResponseBody); reply != "" {
		line += "  " + shortened(reply)
	}
	f.term.printf("%s", line)
}

func remedyFor(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "; to accept a local server's own certificate, add --insecure"
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return "; if the server speaks plain HTTP, start --forward-to with http://"
	}
	return ""
}

func isDialError(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && operation.Op == "dial"
}

// forwardTransport follows no redirect, as the service does not. Each event gets a new connection,
// since a server that reloads leaves dead ones behind.
func forwardTransport(insecure bool) *http.Transport {
	return &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: insecure}}
}

func (f *forwarder) post(ctx context.Context, event client.FeedEvent) (attempt client.Attempt, err error) {
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	attempt = client.Attempt{Number: 1, StartedAt: time.Now()}
	defer func() { attempt.DurationMS = time.Since(attempt.StartedAt).Milliseconds() }()

	body := event.Body
	if f.raw {
		body = event.Data
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url.String(), bytes.NewReader(body))
	if err != nil {
		return attempt, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"pombo/" + version.String()}, "Accept": {"*/*"}, "X-Attempt": {"1"}}
	for _, scheme := range f.schemes {
		scheme.Sign(req.Header, f.keys, signing.Message{ID: event.ID, Tenant: event.Tenant, Type: event.Type, Time: attempt.StartedAt, Body: body})
	}
	resp, err := f.transport.RoundTrip(req)
	if err != nil {
		return attempt, err
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, replyBytes)) // the status is the answer
	attempt.StatusCode, attempt.Location = resp.StatusCode, resp.Header.Get("Location")
	attempt.ResponseBody = strings.ToValidUTF8(string(reply), "?")
	return attempt, nil
}
