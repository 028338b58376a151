package delivery_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/webhook"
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
	if progress := held(); progress.Status != webhook.ReplayRunning || progress.Queued == oldCount {
		t.Fatalf("the replay to a paused subscription went past the quota: %+v", progress)
	}

	node.Call("POST", acme+"/subscriptions/"+paused.ID+"/resume", "").Want(http.StatusOK)
	receiver.Await(3 * oldCount)
}

func TestADeletedSubscriptionIsKeptOnlyWithHistory(t *testing.T) {
	t.Parallel()
	node, url := testkit.Start(t), testkit.NewReceiver(t).URL
	used := node.Subscribe("acme", url, `"paused":true`)
	event := node.Publish("acme", "note", "1")
	for _, sub := range []client.Subscription{used, node.Subscribe("acme", url), node.Subscribe("acme", url)} {
		node.Call("DELETE", acme+"/subscriptions/"+sub.ID, "").Want(http.StatusNoContent)
	}

	testkit.Eventually(t, "the unused ones to go", func() bool {
		_, all, _ := node.App.Stores.Store.TenantState(t.Context(), "acme")
		return len(all) == 1
	})
	if d := node.AwaitStatus("acme", event, client.Canceled); d.SubscriptionID != used.ID {
		t.Errorf("the delivery names the subscription %q, want %s", d.SubscriptionID, used.ID)
	}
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
