package receiverkit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
)

var (
	pomboVerifier, pombo = pair("Pombo")

	evt1    = receivertest.Event{ID: "evt_1", Tenant: "acme"}
	errBoom = errors.New("boom")
)

func newReceiver(handle receiverkit.Handler, options receiverkit.Options) *receiverkit.Receiver {
	options.Logger = testkit.Quiet
	return receiverkit.New(pomboVerifier, handle, options)
}

func succeed(context.Context, receiverkit.Event) error { return nil }

// serveLater returns where the status of a request will arrive.
func serveLater(receiver http.Handler, req *http.Request) <-chan int {
	status := make(chan int, 1)
	go func() { status <- testkit.Serve(receiver, req).Code }()
	return status
}

func TestRepliesFitTheSendersContract(t *testing.T) {
	get, cutOff := pombo.Signed(evt1), pombo.Signed(evt1)
	get.Method, cutOff.Body = http.MethodGet, io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	ofSize := func(bytes int) receivertest.Event {
		return receivertest.Event{Data: `"` + strings.Repeat("x", bytes-2) + `"`}
	}

	var observed receiverkit.Outcome
	var handled []string
	receiver := newReceiver(receiverkit.Routes{
		"test.event": func(_ context.Context, e receiverkit.Event) error { handled = append(handled, e.Tenant); return nil },
		"fails":      func(context.Context, receiverkit.Event) error { return errBoom },
		"panics":     func(context.Context, receiverkit.Event) error { panic(errBoom) },
		"typed":      receiverkit.Typed(func(context.Context, receiverkit.Event, int) error { return nil }),
	}.Handle, receiverkit.Options{Observe: func(r receiverkit.Result) { observed = r.Outcome }})

	for _, step := range []struct {
		name    string
		req     *http.Request
		status  int
		outcome receiverkit.Outcome
	}{
		{"unsigned", pombo.Unsigned(evt1), 401, receiverkit.Refused},
		{"tampered", pombo.Tampered(evt1), 401, receiverkit.Refused},
		{"stale", pombo.Stale(evt1), 401, receiverkit.Refused},
		{"not a POST", get, 405, receiverkit.NotPost},
		{"cut off", cutOff, 408, receiverkit.Interrupted},
		{"a failing handler", pombo.Signed(receivertest.Event{ID: "evt_1", Tenant: "acme", Type: "fails"}), 500, receiverkit.Failed},
		{"a panicking handler", pombo.Signed(receivertest.Event{ID: "evt_1", Tenant: "acme", Type: "panics"}), 500, receiverkit.Failed},
		{"the retry", pombo.Signed(evt1), 200, receiverkit.Handled},
		{"a duplicate", pombo.Signed(evt1), 200, receiverkit.Duplicate},
		{"a forged duplicate", pombo.Tampered(evt1), 401, receiverkit.Refused},
		{"another tenant's id", pombo.Signed(receivertest.Event{ID: "evt_1", Tenant: "zeta"}), 200, receiverkit.Handled},
		{"an unknown type", pombo.Signed(receivertest.Event{Type: "new"}), 200, receiverkit.Handled},
		{"not JSON", pombo.Signed(receivertest.Event{Body: "{"}), 400, receiverkit.Malformed},
		{"data of another shape", pombo.Signed(receivertest.Event{Type: "typed"}), 400, receiverkit.Malformed},
		{"pombo's largest event", pombo.Signed(ofSize(1 << 20)), 200, receiverkit.Handled},
		{"too large", pombo.Signed(ofSize(2 << 20)), 413, receiverkit.TooLarge},
	} {
		reply := testkit.Serve(receiver, step.req)
		if reply.Code != step.status || observed != step.outcome || strings.Contains(reply.Body.String(), "boom") {
			t.Errorf("%s: got %d %q, %s; want %d, %s", step.name, reply.Code, reply.Body, observed, step.status, step.outcome)
		}
	}
	if want := []string{"acme", "zeta", ""}; !slices.Equal(handled, want) {
		t.Errorf("handled events of tenants %q, want %q", handled, want)
	}
}

func TestNegativeLimitsAreTheDefaults(t *testing.T) {
	handle := func(ctx context.Context, _ receiverkit.Event) error { return ctx.Err() }
	testkit.Expect(t, newReceiver(handle, receiverkit.Options{MaxBodyBytes: -1, Timeout: -1}), pombo.Signed(evt1), 200)
}

type endlessBody struct{ read int }

func (b *endlessBody) Read(p []byte) (int, error) {
	b.read += len(p)
	return len(p), nil
}

func TestAnOversizedUnsignedBodyIsNotRead(t *testing.T) {
	const limit, unknown = 1000, -1
	for contentLength, mayRead := range map[int64]int{1 << 40: 0, unknown: limit + 1} {
		body, req := &endlessBody{}, pombo.Unsigned(evt1)
		req.Body, req.ContentLength = io.NopCloser(body), contentLength

		testkit.Expect(t, newReceiver(succeed, receiverkit.Options{MaxBodyBytes: limit}), req, 413)
		if body.read > mayRead {
			t.Errorf("Content-Length %d: read %d bytes", contentLength, body.read)
		}
	}
}

// faultyStore fails the calls that it has errors for.
type faultyStore struct {
	receiverkit.Store

	claimErr  atomic.Pointer[error]
	finishErr error
}

func (s *faultyStore) Claim(ctx context.Context, claim receiverkit.Claim) error {
	if err := s.claimErr.Load(); err != nil {
		return *err
	}
	return s.Store.Claim(ctx, claim)
}

func (s *faultyStore) Finish(context.Context, receiverkit.Claim) error { return s.finishErr }

func TestFinishedWorkIsAcknowledgedEvenIfTheStoreThenFails(t *testing.T) {
	var log bytes.Buffer
	receiver := receiverkit.New(pomboVerifier, succeed, receiverkit.Options{
		Store:  &faultyStore{Store: receiverkit.NewMemoryStore(1), finishErr: errBoom},
		Logger: slog.New(slog.NewTextHandler(&log, nil)),
	})

	testkit.Expect(t, receiver, pombo.Signed(evt1), 200)
	if !strings.Contains(log.String(), "boom") {
		t.Errorf("the failure is not in the log: %q", &log)
	}
}

func TestASlowHandlerKeepsItsClaimAfterTheSenderHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := newReceiver(func(ctx context.Context, _ receiverkit.Event) error {
			<-time.After(10 * time.Minute)
			return ctx.Err()
		}, receiverkit.Options{Timeout: time.Hour})
		ctx, hangUp := context.WithCancel(t.Context())
		first := serveLater(receiver, pombo.Signed(evt1).WithContext(ctx))
		hangUp()

		<-time.After(9 * time.Minute)
		testkit.Expect(t, receiver, pombo.Signed(evt1), 503)
		if status := <-first; status != 200 {
			t.Errorf("the first copy: got %d", status)
		}
	})
}

func TestAHandlersContextEnds(t *testing.T) {
	for name, c := range map[string]struct {
		renewal  error
		timedOut bool
	}{
		"when another process takes over":      {receiverkit.ErrInProgress, false},
		"at the timeout, though renewals fail": {errBoom, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			store := &faultyStore{Store: receiverkit.NewMemoryStore(1)}
			var ended error
			receiver := newReceiver(func(ctx context.Context, _ receiverkit.Event) error {
				store.claimErr.Store(&c.renewal)
				<-ctx.Done()
				ended = ctx.Err()
				return ended
			}, receiverkit.Options{Store: store})

			testkit.Expect(t, receiver, pombo.Signed(evt1), 500)
			if errors.Is(ended, context.DeadlineExceeded) != c.timedOut {
				t.Errorf("%s: got %v", name, ended)
			}
		})
	}
}

func TestMiddlewareFinishesAnEventOnlyOnA2xx(t *testing.T) {
	var behave http.HandlerFunc
	middleware := receiverkit.Middleware(pomboVerifier, receiverkit.Options{Logger: testkit.Quiet})
	handler := middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { behave(w, r) }))
	event := receivertest.Event{ID: "evt_1", Body: `{"id":"evt_1"}`}

	behave = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }
	testkit.Expect(t, handler, pombo.Tampered(event), 401)
	testkit.Expect(t, handler, pombo.Signed(event), 429)

	behave = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok"); panic(errBoom) }
	testkit.Expect(t, handler, pombo.Signed(event), 500)

	behave = func(w http.ResponseWriter, r *http.Request) {
		verified, _ := receiverkit.EventFrom(r.Context())
		w.Header().Set("X-Seen", verified.ID)
		w.WriteHeader(http.StatusAccepted)
		testkit.Must(io.Copy(w, r.Body))
	}
	reply := testkit.Serve(handler, pombo.Signed(event))
	if reply.Code != 202 || reply.Header().Get("X-Seen") != "evt_1" || reply.Body.String() != event.Body {
		t.Errorf("got %d, %v, %q", reply.Code, reply.Header(), reply.Body)
	}
	testkit.Expect(t, handler, pombo.Signed(event), 200)
}

func TestMiddlewareDoesNotTakeGivingUpForSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var finish func(http.ResponseWriter)
		middleware := receiverkit.Middleware(pomboVerifier, receiverkit.Options{Logger: testkit.Quiet})
		handler := middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			finish(w)
		}))

		finish = func(http.ResponseWriter) {}
		testkit.Expect(t, handler, pombo.Signed(evt1), 500)
		finish = func(w http.ResponseWriter) { w.WriteHeader(http.StatusNoContent) }
		testkit.Expect(t, handler, pombo.Signed(evt1), 204)
	})
}

func TestAFeedEnvelopeIsADuplicateOfItsWebhook(t *testing.T) {
	envelope := []byte(`{"id":"evt_1","tenant":"acme","type":"test.event","data":{}}`)
	for name, want := range map[string]receiverkit.Outcome{
		"Pombo": receiverkit.Duplicate, "PomboRaw": receiverkit.Duplicate, "Standard": receiverkit.Duplicate, "GitHub": receiverkit.Failed,
	} {
		verifier, sender := pair(name)
		receiver := receiverkit.New(verifier, succeed, receiverkit.Options{Logger: testkit.Quiet})
		testkit.Expect(t, receiver, sender.Signed(evt1), 200)

		if result := receiver.Reconcile(t.Context(), envelope); result.Outcome != want || !result.FromFeed {
			t.Errorf("%s: got %+v, want %s", name, result, want)
		}
	}
}

func TestSilenceAlarmHearsOnlyGenuineWebhooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var alarm receiverkit.SilenceAlarm
		receiver := newReceiver(succeed, receiverkit.Options{Observe: alarm.Observe})
		start, rings := time.Now(), make(chan time.Duration)
		go alarm.Watch(t.Context(), time.Hour, func(silentFor time.Duration) { rings <- silentFor })

		<-time.After(30 * time.Minute)
		testkit.Expect(t, receiver, pombo.Signed(evt1), 200)
		<-time.After(30 * time.Minute)
		testkit.Expect(t, receiver, pombo.Tampered(evt1), 401)
		receiver.Reconcile(t.Context(), []byte(`{"id":"evt_2"}`))

		for _, want := range []time.Duration{time.Hour, 2 * time.Hour} {
			if got := <-rings; got != want || time.Since(start) != want+30*time.Minute {
				t.Errorf("rang at %v for a silence of %v, want one of %v", time.Since(start), got, want)
			}
		}
	})
}
