package delivery_test

import (
	"net/http"
	"testing"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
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
