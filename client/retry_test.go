package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pombo/pombo/client"
)

// reply is one scripted answer: an error, or a status.
type reply struct {
	err        error
	status     int
	retryAfter string
	body       string // by default, a receipt for the event that was sent
}

var (
	accepted = reply{status: 202}
	refused  = reply{err: &net.OpError{Op: "dial", Err: errors.New("connection refused")}}
	cutOff   = reply{err: io.ErrUnexpectedEOF}
)

// script stands in for the network, so that its tests can run on a fake clock. Its last reply repeats.
type script struct {
	replies []reply
	urls    []string
	bodies  []string
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	next := s.replies[min(len(s.urls), len(s.replies)-1)]
	s.urls, s.bodies = append(s.urls, req.URL.RequestURI()), append(s.bodies, string(body))
	if next.body == "" {
		next.body = string(body)
	}
	header := http.Header{"Retry-After": {next.retryAfter}, "Location": {"/elsewhere"}}
	if next.err != nil {
		return nil, next.err
	}
	return &http.Response{StatusCode: next.status, Header: header, Body: io.NopCloser(strings.NewReader(next.body))}, nil
}

func scripted(t *testing.T, replies []reply, test func(*testing.T, client.Tenant, *script)) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{replies: replies}
		test(t, must(client.New("http://pombo.test/base/", "key", client.WithHTTPClient(&http.Client{Transport: s}))).Tenant("acme"), s)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var paid = client.Event{Type: "invoice.paid", Data: json.RawMessage(`{}`)}

func TestPublishRepeats(t *testing.T) {
	for name, c := range map[string]struct {
		replies []reply
		tries   int
		waits   time.Duration // at least
		status  int           // of the error
		inDoubt bool
	}{
		"through every passing fault": {replies: []reply{refused, cutOff, {status: 502}, {status: 429}, accepted}, tries: 5, waits: 3750 * time.Millisecond},
		"after the seconds asked for": {replies: []reply{{status: 503, retryAfter: "30"}, accepted}, tries: 2, waits: 30 * time.Second},
		"at the date asked for":       {replies: []reply{{status: 429, retryAfter: "Sat, 01 Jan 2000 00:00:20 GMT"}, accepted}, tries: 2, waits: 20 * time.Second},
		"despite a Retry-After: soon": {replies: []reply{{status: 429, retryAfter: "soon"}, accepted}, tries: 2},
		"but not after an hour":       {replies: []reply{{status: 429, retryAfter: "3600"}}, tries: 1, status: 429},
		"but not for ever":            {replies: []reply{{status: 503}}, tries: 6, status: 503, inDoubt: true, waits: 7750 * time.Millisecond},
		"but not a refusal":           {replies: []reply{{status: 422}}, tries: 1, status: 422},
		"and follows no redirect":     {replies: []reply{{status: 301}, accepted}, tries: 1, status: 301},
		"and remembers a doubt":       {replies: []reply{cutOff, {status: 401}}, tries: 2, status: 401, inDoubt: true},
		"and has none of a dial":      {replies: []reply{refused, {status: 401}}, tries: 2, status: 401},
	} {
		t.Run(name, func(t *testing.T) {
			scripted(t, c.replies, func(t *testing.T, acme client.Tenant, s *script) {
				start, status := time.Now(), 0
				receipt, err := acme.Publish(t.Context(), paid)
				if answer, ok := errors.AsType[*client.Error](err); ok {
					status = answer.Status
				}
				if status != c.status || (err == nil) != (c.status == 0) || errors.Is(err, client.ErrInDoubt) != c.inDoubt {
					t.Errorf("got %v", err)
				}
				if waited := time.Since(start); len(s.bodies) != c.tries || waited < c.waits || waited > c.waits*5/4+time.Second {
					t.Errorf("made %d tries in %v", len(s.bodies), waited)
				}
				want := fmt.Sprintf(`{"id":%q,"type":"invoice.paid","data":{}}`, receipt.ID)
				if receipt.ID == "" || !slices.Equal(slices.Compact(s.bodies), []string{want}) {
					t.Errorf("sent %q, want %s each time", s.bodies, want)
				}
			})
		})
	}
}

func TestAChangeThatIsNotSafeToRepeatIsSentOnce(t *testing.T) {
	scripted(t, []reply{refused, cutOff}, func(t *testing.T, acme client.Tenant, s *script) {
		_, err := acme.Subscribe(t.Context(), client.NewSubscription{URL: "https://acme.test"})
		if !errors.Is(err, client.ErrInDoubt) || len(s.bodies) != 2 {
			t.Errorf("got %v after %d tries, the first of which never left", err, len(s.bodies))
		}
	})
}

func TestTheContextBoundsTheWaits(t *testing.T) {
	scripted(t, []reply{{status: 429, retryAfter: "30"}}, func(t *testing.T, acme client.Tenant, _ *script) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if _, err := acme.Publish(ctx, paid); !errors.Is(err, client.ErrRateLimited) || time.Since(start) > 0 {
			t.Errorf("a wait past the deadline: got %v after %v", err, time.Since(start))
		}

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := acme.Publish(ctx, paid); !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
			t.Errorf("canceled while waiting: got %v after %v", err, time.Since(start))
		}
	})
}

func TestAnotherServersAnswerIsNoSuccess(t *testing.T) {
	for _, body := range []string{"<html>Welcome</html>", `{"ok":true}`} {
		scripted(t, []reply{{status: 200, body: body}}, func(t *testing.T, acme client.Tenant, _ *script) {
			_, single := acme.Publish(t.Context(), paid)
			_, batch := acme.PublishBatch(t.Context(), []client.Event{paid})
			_, feed := acme.Feed(t.Context(), client.FeedQuery{})
			for _, err := range []error{single, batch, feed} {
				if err == nil || !strings.Contains(err.Error(), "not pombo's") {
					t.Errorf("%s: got %v", body, err)
				}
			}
		})
	}
}

func TestNoValueCanChangeTheCall(t *testing.T) {
	scripted(t, []reply{{status: 204}}, func(t *testing.T, acme client.Tenant, s *script) {
		_, smuggled := acme.Publish(t.Context(), client.Event{Type: "a", Data: []byte(`1,"type":"b"`)})
		_, missing := acme.PublishBatch(t.Context(), []client.Event{paid, {Type: "a"}})
		for _, err := range []error{smuggled, missing, acme.EraseEvent(t.Context(), ""), acme.DeleteSubscription(t.Context(), "a/secret")} {
			if !errors.Is(err, client.ErrInvalid) {
				t.Errorf("got %v, want ErrInvalid", err)
			}
		}
		err := errors.Join(acme.EraseEvent(t.Context(), ".."), acme.EraseEvent(t.Context(), "a?b#c"))
		if want := []string{"/base/v1/tenants/acme/events/%2E%2E", "/base/v1/tenants/acme/events/a%3Fb%23c"}; err != nil || !slices.Equal(s.urls, want) {
			t.Errorf("requested %q, %v", s.urls, err)
		}
	})
}

func TestFollowGoesOnWhereItWas(t *testing.T) {
	replies := slices.Concat(
		[]reply{{status: 200, body: `{"data":[],"next_cursor":"c1"}`}},
		slices.Repeat([]reply{cutOff}, 8),
		[]reply{{status: 200, body: `{"data":[{"id":"a"},{"id":"b"}],"next_cursor":"c2"}`}, {status: 410}},
	)
	scripted(t, replies, func(t *testing.T, acme client.Tenant, s *script) {
		var seen []string
		for event, err := range acme.Follow(t.Context(), client.FeedQuery{Cursor: client.CursorNow}) {
			seen = append(seen, fmt.Sprintf("%s@%s %t %t", event.ID, event.Cursor, client.Temporary(err), errors.Is(err, client.ErrCursorExpired)))
		}
		if want := []string{"@ true false", "a@c1 false false", "b@c2 false false", "@ false true"}; !slices.Equal(seen, want) {
			t.Errorf("got %q, want %q", seen, want)
		}
		const feed = "/base/v1/tenants/acme/feed?cursor="
		if want := []string{feed + "now&limit=1", feed + "c1&wait=25s", feed + "c2&wait=25s"}; !slices.Equal(slices.Compact(s.urls), want) {
			t.Errorf("requested %q", s.urls)
		}
	})
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	for _, given := range [][2]string{
		{"pombo.test:8080", "s3cret"}, {"s3cret", "http://pombo.test\n/"}, {"https://me:s3cret@pombo.test", "key"},
		{"https://pombo.test?key=s3cret", "key"}, {"https://pombo.test", " "}, {"https://pombo.test", "s3cret\nmore"},
	} {
		if _, err := client.New(given[0], given[1]); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", given, err)
		}
	}
}

func TestConcurrentPublishersKeepTheirConnections(t *testing.T) {
	const publishers, rounds = 32, 5
	var connections atomic.Int32
	var arrived sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		event := must(io.ReadAll(r.Body))
		arrived.Done()
		arrived.Wait()
		_, _ = w.Write(event)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	acme := must(client.New(server.URL, "key")).Tenant("acme")
	for range rounds {
		arrived.Add(publishers)
		var round sync.WaitGroup
		for range publishers {
			round.Go(func() { must(acme.Publish(t.Context(), paid)) })
		}
		round.Wait()
	}
	if got := connections.Load(); got > 2*publishers {
		t.Errorf("%d rounds of %d publishers made %d connections", rounds, publishers, got)
	}
}
