package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/reconcile"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

// world is a feed that can be made to fail, and a receiver. Events' ids and cursors count from 0.
type world struct {
	t        *testing.T
	store    *sqlstore.Store
	receiver *receiverkit.Receiver

	mu          sync.Mutex
	oldest, end int       // the events kept
	happened    time.Time // every event's timestamp
	pageLimit   int       // as pombo cuts short a page of large events, or of few among many
	status      int       // in place of every answer, unless zero
	failing     string    // the id that the handler fails on
	handled     []string
	fromFeed    int
}

func newWorld(t *testing.T, events int) *world {
	w := &world{t: t, store: testkit.SQLite(t).Store(t), end: events, pageLimit: 1000}
	w.receiver = receiverkit.New(testkit.Must(receiverkit.Pombo(testkit.Secret)), w.handle, receiverkit.Options{
		Logger: testkit.Quiet,
		Observe: func(result receiverkit.Result) {
			if result.FromFeed {
				w.with(func() { w.fromFeed++ })
			}
		},
	})
	return w
}

func (w *world) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) handle(_ context.Context, event receiverkit.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.ID == w.failing {
		return errors.New("boom")
	}
	w.handled = append(w.handled, event.ID)
	return nil
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	return testkit.Serve(http.HandlerFunc(w.serveFeed), req).Result(), nil
}

func (w *world) serveFeed(reply http.ResponseWriter, req *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	query := req.URL.Query()
	if req.URL.Path != "/base/v1/tenants/acme/feed" || req.Header.Get("Authorization") != "Bearer token" || query.Get("subscription_id") != "sub_1" {
		w.t.Errorf("unexpected request %s, %v", req.URL, req.Header)
	}
	from, named := map[string]int{"": w.oldest, "now": w.end}[query.Get("cursor")]
	if !named {
		from = testkit.Must(strconv.Atoi(query.Get("cursor")))
	}
	switch {
	case w.status != 0:
		http.Error(reply, `{"detail":"the reason"}`, w.status)
	case from < w.oldest:
		reply.WriteHeader(http.StatusGone)
	default:
		to := min(w.end, from+w.pageLimit, from+testkit.Must(strconv.Atoi(query.Get("limit"))))
		var envelopes []string
		for _, id := range ids(from, to) {
			envelopes = append(envelopes, fmt.Sprintf(`{"id":%q,"tenant":"acme","timestamp":%q,"data":{}}`, id, w.happened.Format(time.RFC3339)))
		}
		fmt.Fprintf(reply, `{"data":[%s],"next_cursor":"%d"}`, strings.Join(envelopes, ","), to)
	}
}

func (w *world) reconciler(options reconcile.Options) *reconcile.Reconciler {
	options.Logger = testkit.Quiet
	feed := reconcile.Feed{URL: "http://localhost/base/", Token: "token", Tenant: "acme", SubscriptionID: "sub_1", Client: &http.Client{Transport: w}}
	return testkit.Must(reconcile.New(feed, w.receiver, w.store, options))
}

func (w *world) catchUp(options reconcile.Options) error {
	return w.reconciler(options).CatchUp(w.t.Context())
}

func (w *world) webhook(id string) {
	testkit.Expect(w.t, w.receiver, receivertest.Pombo(testkit.Secret).Signed(receivertest.Event{ID: id, Tenant: "acme"}), 200)
}

func (w *world) expectHandled(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.handled, want) {
		w.t.Fatalf("handled %q, want %q", w.handled, want)
	}
}

func ids(from, to int) (ids []string) {
	for id := from; id < to; id++ {
		ids = append(ids, strconv.Itoa(id))
	}
	return ids
}

func TestMissedEventsAreHandledOnceFromTheSavedCursor(t *testing.T) {
	w := newWorld(t, 250)
	w.webhook("0")
	testkit.Check(t, w.catchUp(reconcile.Options{}))
	w.webhook("249")
	w.end++
	testkit.Check(t, w.catchUp(reconcile.Options{}))

	w.expectHandled(ids(0, 251)...)
	if w.fromFeed != 251 {
		t.Errorf("read %d events from a feed of 251", w.fromFeed)
	}
}

func TestTheCursorDoesNotPassAnEventThatFailed(t *testing.T) {
	w := newWorld(t, 3)
	w.failing = "1"
	if err := w.catchUp(reconcile.Options{}); err == nil {
		t.Fatal("the failure was not reported")
	}
	w.expectHandled("0")

	w.failing = ""
	testkit.Check(t, w.catchUp(reconcile.Options{}))
	w.expectHandled("0", "1", "2")
}

func TestSkipHistorySkipsOnlyTheFirstTime(t *testing.T) {
	w := newWorld(t, 3)
	testkit.Check(t, w.catchUp(reconcile.Options{SkipHistory: true}))
	w.end++
	testkit.Check(t, w.catchUp(reconcile.Options{SkipHistory: true}))
	w.expectHandled("3")
}

func TestAGapIsNeverSkippedInSilence(t *testing.T) {
	w := newWorld(t, 1)
	testkit.Check(t, w.catchUp(reconcile.Options{}))
	w.oldest, w.end = 5, 6

	if err := w.reconciler(reconcile.Options{}).Run(t.Context()); !errors.Is(err, reconcile.ErrCursorExpired) {
		t.Fatalf("without OnGap: got %v", err)
	}
	var gaps int
	testkit.Check(t, w.catchUp(reconcile.Options{SkipHistory: true, OnGap: func(error) { gaps++ }}))
	w.expectHandled("0", "5")
	if gaps != 1 {
		t.Errorf("told of %d gaps", gaps)
	}
}

func TestRunOutlastsAnOutageButNotARejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1)
		w.status = http.StatusServiceUnavailable
		stopped := make(chan error)
		go func() { stopped <- w.reconciler(reconcile.Options{}).Run(t.Context()) }()

		<-time.After(time.Hour)
		w.with(func() { w.status = 0 })
		<-time.After(2 * time.Minute)
		w.expectHandled("0")

		w.with(func() { w.status = http.StatusUnauthorized })
		if err := <-stopped; !errors.Is(err, reconcile.ErrRejected) || !strings.Contains(err.Error(), "the reason") {
			t.Errorf("got %v", err)
		}
	})
}

// follow runs a reconciler, whose cursor is saved, over events that happened at one time.
func follow(t *testing.T, events, pageLimit int, happened time.Time) *world {
	w := newWorld(t, 0)
	testkit.Check(t, w.catchUp(reconcile.Options{}))
	w.end, w.pageLimit, w.happened = events, pageLimit, happened
	stopped := make(chan error)
	go func() { stopped <- w.reconciler(reconcile.Options{}).Run(t.Context()) }()
	t.Cleanup(func() { testkit.Check(t, <-stopped) })
	return w
}

func TestRunGivesWebhooksAHeadStart(t *testing.T) {
	for _, events := range []int{2, 250} {
		synctest.Test(t, func(t *testing.T) {
			w := follow(t, events, 1000, time.Now())
			<-time.After(9 * time.Second)
			w.webhook("1")
			<-time.After(2 * time.Second)
			w.expectHandled(append([]string{"1", "0"}, ids(2, events)...)...)
		})
	}
}

func TestRunDoesNotPauseInABacklogOfShortPages(t *testing.T) {
	for _, fromNow := range []time.Duration{-time.Hour, time.Hour} { // a publisher may give any timestamp
		synctest.Test(t, func(t *testing.T) {
			w := follow(t, 20, 2, time.Now().Add(fromNow))
			synctest.Wait()
			w.expectHandled(ids(0, 20)...)
		})
	}
}

func TestAnIncompleteFeedIsRefused(t *testing.T) {
	w := newWorld(t, 0)
	for _, feed := range []reconcile.Feed{
		{URL: "localhost:8080", Token: "token", Tenant: "acme"},
		{URL: "http://localhost", Tenant: "acme"},
		{URL: "http://localhost", Token: "token"},
	} {
		if _, err := reconcile.New(feed, w.receiver, w.store, reconcile.Options{}); err == nil {
			t.Errorf("accepted %+v", feed)
		}
	}
}
