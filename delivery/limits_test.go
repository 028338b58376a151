package delivery_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/subscriptions"
)

func TestAReplayKeepsToTheTenantsQuota(t *testing.T) {
	t.Parallel()
	node, receiver := testkit.Start(t, "--tenant-backlog", "100KiB"), testkit.NewReceiver(t)
	publishOld(node)
	paused := node.Subscribe("acme", receiver.URL, `"paused":true`)
	held := startReplay(node, paused)
	testkit.Eventually(t, "the first step", func() bool { return held().Queued > 0 })

	// Those of subscriptions that send go on, and take longer than the other would.
	startReplay(node, node.Subscribe("acme", receiver.URL))
	ordered := node.Subscribe("acme", receiver.URL, `"paused":true`, `"ordered":true`)
	node.Call("POST", acme+"/subscriptions/"+ordered.ID+"/resume", `{"replay_since":`+longAgo+`}`).Want(http.StatusOK)
	receiver.Await(2 * oldCount)
	if progress := held(); progress.Status != store.JobRunning || progress.Queued == oldCount {
		t.Fatalf("the replay to a paused subscription went past the quota: %+v", progress)
	}

	node.Call("POST", acme+"/subscriptions/"+paused.ID+"/resume", "").Want(http.StatusOK)
	receiver.Await(3 * oldCount)
}

func TestDeletedSubscriptionsDoNotPileUp(t *testing.T) {
	t.Parallel()
	node, url := testkit.Start(t), testkit.NewReceiver(t).URL
	event := &store.Event{Tenant: "acme", Position: store.PositionAt(time.Now()), Type: "note"}
	event.SetData([]byte("1"))
	history := &store.Record{Event: event, Archived: true}
	for lane := 1; lane < subscriptions.MostDeleted; lane++ {
		event.Lanes = append(event.Lanes, lane)
		history.Deliveries = append(history.Deliveries, store.Delivery{Lane: lane, Subscription: "old", Status: store.StatusCanceled})
	}
	if err := node.App.Services.Store.Restore(t.Context(), "acme", []*store.Record{history}); err != nil {
		t.Fatal(err)
	}

	kept, last := node.Subscribe("acme", url, `"paused":true`), node.Subscribe("acme", url, `"paused":true`)
	node.Publish("acme", "note", "2")
	node.Call("DELETE", acme+"/subscriptions/"+last.ID, "").Want(http.StatusNoContent)
	node.Call("POST", acme+"/subscriptions", `{"url":"`+url+`"}`).Want(http.StatusUnprocessableEntity, "deleted subscriptions")
	node.Call("PATCH", acme+"/subscriptions/"+kept.ID, `{"description":"mended"}`).Want(http.StatusOK)
	node.Subscribe("globex", url)
}

func TestAFeedPageEndsOnceItsFilterHasReadAPagesWorth(t *testing.T) {
	t.Parallel()
	node := testkit.Start(t)
	for range 20 {
		node.Publish("acme", "note", `"`+strings.Repeat("x", 1_000_000)+`"`)
	}
	wanted := node.Publish("acme", "note", "1")
	feed := acme + "/feed?subscription_id=" + node.Subscribe("acme", testkit.NewReceiver(t).URL, `"filter":"data == 1"`).ID
	first := testkit.Decode[input.Page[struct{}]](node.Call("GET", feed, "").Want(http.StatusOK, `"data":[]`))
	node.Call("GET", feed+"&cursor="+*first.NextCursor, "").Want(http.StatusOK, wanted)
}
