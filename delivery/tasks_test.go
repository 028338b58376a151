package delivery_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestRetriesAndLaterEventsWaitAsScheduledTasks(t *testing.T) {
	t.Parallel()
	node := testkit.Start(t, "--retry-schedule", "1h", "--partitions", "1")
	inspector := asynq.NewInspectorFromRedisClient(node.App.Stores.Redis)
	wantTask := func(d client.Delivery) {
		testkit.Eventually(t, "a task for "+d.Reason, func() bool {
			tasks, _ := inspector.ListScheduledTasks("pombo-deliveries-0")
			return slices.ContainsFunc(tasks, func(task *asynq.TaskInfo) bool {
				early := d.NextAttemptAt.Sub(task.NextProcessAt)
				return early >= 0 && early < 2*time.Second
			})
		})
	}

	node.Subscribe("acme", testkit.NewReceiver(t, 500).URL)
	wantTask(node.AwaitDelivery("acme", node.Publish("acme", "note", "1"), func(d client.Delivery) bool { return d.Reason == "retry_scheduled" }))
	later := `"deliver_at":"` + time.Now().Add(10*time.Minute).Format(time.RFC3339) + `"`
	wantTask(node.AwaitStatus("acme", node.Publish("acme", "note", "2", later), client.Pending))
}

// The sweeper would send a retry too, but a second late. A busy machine can delay any
// one of them, so the test asks only that the best of several was on time.
func TestRetriesComeOnTime(t *testing.T) {
	t.Parallel()
	node, receiver := testkit.Start(t, "--retry-schedule", "2s,2s,2s,2s,2s,2s,2s,2s,2s,2s", "--breaker-threshold", "100"), testkit.NewReceiver(t, http.StatusBadGateway)
	node.Subscribe("acme", receiver.URL)
	id := node.Publish("acme", "note", "1")
	var lateness []time.Duration
	for len(lateness) < 10 {
		waiting := node.AwaitDelivery("acme", id, func(d client.Delivery) bool { return d.AttemptCount > len(lateness) })
		late := receiver.Await(waiting.AttemptCount + 1)[waiting.AttemptCount].At.Sub(waiting.NextAttemptAt)
		if waiting.Reason == "retry_scheduled" && late < 0 {
			t.Fatalf("a retry came %v early", -late)
		} else if waiting.Reason == "retry_scheduled" && late < 400*time.Millisecond {
			return
		}
		lateness = append(lateness, late)
	}
	t.Fatalf("the retries were late by %v", lateness)
}

func TestNoDeliverySkipsTheQueue(t *testing.T) {
	t.Parallel()
	node, receiver := testkit.Start(t, "--partitions", "1"), testkit.NewReceiver(t)
	node.Subscribe("acme", receiver.URL)
	node.AwaitStatus("acme", node.Publish("acme", "note", "1"), client.Succeeded)

	inspector := asynq.NewInspectorFromRedisClient(node.App.Stores.Redis)
	if err := inspector.PauseQueue("pombo-deliveries-0"); err != nil {
		t.Fatal(err)
	}
	id := node.Publish("acme", "note", "2")
	testkit.Eventually(t, "the sweeper to add its task", func() bool { return testkit.Must(inspector.GetQueueInfo("pombo-deliveries-0"))(t).Pending >= 2 })
	if got := len(receiver.Requests()); got != 1 {
		t.Fatalf("got %d requests while the queue was paused, want only the first", got)
	}

	if err := inspector.UnpauseQueue("pombo-deliveries-0"); err != nil {
		t.Fatal(err)
	}
	node.AwaitStatus("acme", id, client.Succeeded)
	node.AwaitStatus("acme", node.Publish("acme", "note", "3"), client.Succeeded)
	if got := len(receiver.Requests()); got != 3 {
		t.Fatalf("got %d requests for three events, one of which had several tasks", got)
	}
}
