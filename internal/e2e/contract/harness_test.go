package contract

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; the command line overrides it
	os.Exit(m.Run())
}

const (
	longAgo      = `"2020-01-01T00:00:00Z"`
	retryInAnAge = `"retry_schedule":["12h"]`
)

// A tenant is one customer of a running service, with an endpoint of its own.
type tenant struct {
	t        *testing.T
	pombo    *testkit.Service
	name     string
	endpoint *testkit.Receiver
	sub      client.Subscription // the latest from subscribe
}

// start runs a service for the test, and returns its tenant acme.
func start(t *testing.T, flags ...string) *tenant {
	t.Parallel()
	pombo := testkit.Start(t, flags...)
	t.Cleanup(func() {
		if err := doctor.Invariant(context.Background(), pombo.App.Stores.Store); err != nil {
			t.Error(err)
		}
	})
	return &tenant{t: t, pombo: pombo, name: "acme", endpoint: testkit.NewReceiver(t)}
}

// neighbour returns another tenant of the same service.
func (a *tenant) neighbour(name string) *tenant {
	return &tenant{t: a.t, pombo: a.pombo, name: name, endpoint: testkit.NewReceiver(a.t)}
}

// run is a parallel subtest with a tenant of its own.
func (a *tenant) run(name string, test func(*testing.T, *tenant)) {
	a.t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, (&tenant{t: t, pombo: a.pombo.In(t)}).neighbour(fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:16]))
	})
}

// as returns the tenant as the holder of another key or token sees it.
func (a *tenant) as(key string) *tenant {
	other := *a
	other.pombo = a.pombo.As(key)
	return &other
}

func (a *tenant) api() client.Tenant { return a.pombo.Tenant(a.name) }

// call takes a path below the tenant's.
func (a *tenant) call(method, path, body string, headers ...string) testkit.Response {
	a.t.Helper()
	return a.pombo.Call(method, "/v1/tenants/"+a.name+path, body, headers...)
}

// manage takes a path below the subscription's.
func (a *tenant) manage(method, path, body string) testkit.Response {
	a.t.Helper()
	return a.call(method, "/subscriptions/"+a.sub.ID+path, body)
}

func (a *tenant) subscribe(settings ...string) client.Subscription {
	a.t.Helper()
	a.sub = a.pombo.Subscribe(a.name, a.endpoint.URL, settings...)
	return a.sub
}

func (a *tenant) subscription() client.Subscription {
	a.t.Helper()
	return testkit.Decode[client.Subscription](a.manage("GET", "", "").Want(200))
}

func (a *tenant) awaitBreaker(state client.Breaker) {
	a.t.Helper()
	testkit.Eventually(a.t, "the breaker to be "+string(state), func() bool { return a.subscription().Health.Breaker == state })
}

func (a *tenant) awaitDisabled() {
	a.t.Helper()
	testkit.Eventually(a.t, "the subscription to be disabled", func() bool { return a.subscription().Status == client.Disabled })
}

func (a *tenant) publish(more ...string) string {
	a.t.Helper()
	return a.pombo.Publish(a.name, "invoice.paid", `{"amount":1}`, more...)
}

// publishMany publishes events whose data counts from zero, and returns their ids.
func (a *tenant) publishMany(count int) (ids []string) {
	a.t.Helper()
	for len(ids) < count {
		events := make([]string, min(count-len(ids), client.MaxBatchEvents))
		for i := range events {
			events[i] = `{"type":"invoice.paid","data":` + strconv.Itoa(len(ids)+i) + `}`
		}
		ids = append(ids, idsIn(a.call("POST", "/events/batch", batchOf(events...)).Want(202))...)
	}
	return ids
}

func batchOf(events ...string) string { return `{"events":[` + strings.Join(events, ",") + `]}` }

func (a *tenant) await(eventID string, status client.DeliveryStatus) client.Delivery {
	a.t.Helper()
	return a.pombo.AwaitStatus(a.name, eventID, status)
}

func (a *tenant) awaitReason(eventID, reason string) client.Delivery {
	a.t.Helper()
	return a.pombo.AwaitDelivery(a.name, eventID, func(d client.Delivery) bool { return d.Reason == reason })
}

// awaitIdle waits for as long as deliveries go on finishing, however many there are.
func (a *tenant) awaitIdle() {
	a.t.Helper()
	a.pombo.AwaitIdle(a.name)
}

func (a *tenant) deliveries(status client.DeliveryStatus) []client.Delivery {
	a.t.Helper()
	return testkit.Must(client.Collect(a.api().Deliveries(a.t.Context(), client.DeliveryFilter{Status: status, PageSize: 250})))(a.t)
}

// replayRange waits until the job has queued all that it will.
func (a *tenant) replayRange(body string) client.Replay {
	a.t.Helper()
	replay := testkit.Decode[client.Replay](a.manage("POST", "/replay", body).Want(202))
	for replay.Status != client.ReplayCompleted {
		before := replay
		testkit.Eventually(a.t, "the replay to advance", func() bool {
			replay = testkit.Must(a.api().Replay(a.t.Context(), replay.ID))(a.t)
			return replay != before
		})
	}
	return replay
}

// received returns the event ids of the endpoint's requests so far.
func (a *tenant) received() (ids []string) {
	for _, request := range a.endpoint.Requests() {
		ids = append(ids, request.EventID)
	}
	return ids
}

// stall makes the endpoint keep requests waiting until release.
func (a *tenant) stall() (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	a.t.Cleanup(release)
	a.endpoint.Handle(func(http.ResponseWriter, testkit.Request) { <-released })
	return release
}

type page struct {
	Data []struct {
		ID string `json:"id"`
	} `json:"data"`
	NextCursor string `json:"next_cursor"`
}

func idsIn(response testkit.Response) (ids []string) {
	for _, item := range testkit.Decode[page](response).Data {
		ids = append(ids, item.ID)
	}
	return ids
}

// field returns the text of one field of an answer.
func field(response testkit.Response, name string) string {
	return fmt.Sprint(testkit.Decode[map[string]any](response)[name])
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.2000s, want %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// between allows for times that are kept in whole milliseconds.
func between(t *testing.T, what string, got, earliest, latest time.Time) {
	t.Helper()
	if got.Before(earliest.Add(-2*time.Millisecond)) || got.After(latest.Add(2*time.Millisecond)) {
		t.Fatalf("%s: got %v, want %v to %v", what, got, earliest, latest)
	}
}

func quoted(at time.Time) string { return `"` + at.Format(time.RFC3339Nano) + `"` }
