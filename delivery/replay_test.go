package delivery_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/testkit"
)

const (
	acme     = "/v1/tenants/acme"
	longAgo  = `"2020-01-01T00:00:00Z"`
	oldCount = 600 // several steps of a replay
)

func publishOld(node *testkit.Service) {
	node.Call("POST", acme+"/events/batch", `{"events":[`+strings.Repeat(`{"type":"old","data":1},`, oldCount-1)+`{"type":"old","data":1}]}`).Want(http.StatusAccepted)
}

// startReplay replays everything, and returns a way to read its progress.
func startReplay(node *testkit.Service, sub client.Subscription) func() delivery.Progress {
	started := node.Call("POST", acme+"/subscriptions/"+sub.ID+"/replay", `{"since":`+longAgo+`}`).Want(http.StatusAccepted)
	id := testkit.Decode[delivery.Progress](started).ID
	return func() delivery.Progress {
		return testkit.Decode[delivery.Progress](node.Call("GET", acme+"/replays/"+id, ""))
	}
}

func TestAResumeReplaysDespiteAFullQuota(t *testing.T) {
	t.Parallel()
	node, receiver := testkit.Start(t, "--tenant-backlog", "500KiB"), testkit.NewReceiver(t)
	publishOld(node)
	sub := node.Subscribe("acme", receiver.URL, `"paused":true`, `"event_types":["old","new"]`)
	waiting := node.Publish("acme", "new", "1")
	node.Subscribe("acme", testkit.NewReceiver(t).URL, `"paused":true`, `"event_types":["bulk"]`)
	node.Publish("acme", "bulk", `"`+strings.Repeat("x", 1_000_000)+`"`)

	node.Call("POST", acme+"/subscriptions/"+sub.ID+"/resume", `{"replay_since":`+longAgo+`}`).Want(http.StatusOK)
	node.AwaitStatus("acme", waiting, client.Succeeded)
	receiver.Await(oldCount + 1)
}

func TestAScheduledEventThatIsReplayedEarlyHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	node, receiver := testkit.Start(t, "--retry-schedule", "1h"), testkit.NewReceiver(t, 500, 200)
	node.Subscribe("acme", receiver.URL, `"ordered":true`)
	retrying := node.AwaitDelivery("acme", node.Publish("acme", "note", "1"), func(d client.Delivery) bool { return d.AttemptCount == 1 })
	scheduled := node.AwaitStatus("acme", node.Publish("acme", "note", "2", `"deliver_at":"`+time.Now().Add(24*time.Hour).Format(time.RFC3339)+`"`), client.Pending)

	node.Call("POST", acme+"/deliveries/"+scheduled.ID+"/replay", "").Want(http.StatusAccepted)
	other := node.Publish("acme", "note", "3", `"ordering_key":"other"`)
	node.AwaitStatus("acme", other, client.Succeeded) // so the replay is in line
	node.Call("POST", acme+"/deliveries/"+retrying.ID+"/cancel", "").Want(http.StatusOK)
	wantArrivals(t, receiver, retrying.EventID, other, scheduled.EventID, node.Publish("acme", "note", "4"))
}

func TestAProbeDoesNotOvertakeAReplayOfItsKey(t *testing.T) {
	t.Parallel()
	node, receiver := testkit.Start(t, "--retry-schedule", "1h", "--breaker-threshold", "1"), testkit.NewReceiver(t, 500, 200)
	sub := node.Subscribe("acme", receiver.URL, `"ordered":true`, `"max_in_flight":1`, `"paused":true`)
	poison, first := node.Publish("acme", "note", "1"), node.Publish("acme", "note", "2", `"ordering_key":"a"`)
	second := node.Publish("acme", "note", "3", `"ordering_key":"a"`)
	for _, event := range []string{poison, first} {
		node.Call("POST", acme+"/deliveries/"+node.AwaitStatus("acme", event, client.Pending).ID+"/replay", "").Want(http.StatusAccepted)
	}

	node.Call("POST", acme+"/subscriptions/"+sub.ID+"/resume", "").Want(http.StatusOK)
	wantArrivals(t, receiver, poison, first, second)
}

func wantArrivals(t *testing.T, receiver *testkit.Receiver, want ...string) {
	t.Helper()
	var got []string
	for _, request := range receiver.Await(len(want)) {
		got = append(got, request.EventID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
