package e2e

import (
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

func TestAFailedAttemptIsRetriedInEveryMode(t *testing.T) {
	t.Parallel()
	modes := map[string]func(*testing.T) *testkit.Service{
		"in process": func(t *testing.T) *testkit.Service { return testkit.Start(t, "--retry-schedule", "50ms") },
		"in memory": func(t *testing.T) *testkit.Service {
			return testkit.Start(t, "--retry-schedule", "50ms", "--in-memory")
		},
		"binary": func(t *testing.T) *testkit.Service { return testkit.StartBinary(t, "--retry-schedule", "50ms") },
	}
	for name, start := range modes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			receiver, pombo := testkit.NewReceiver(t, 503, 200), start(t)
			pombo.Subscribe("acme", receiver.URL)
			delivery := pombo.AwaitStatus("acme", pombo.Publish("acme", "invoice.paid", `{"amount": 1.10}`), "succeeded")
			if requests := receiver.Requests(); delivery.AttemptCount != 2 || len(requests) != 2 || requests[0].Body != requests[1].Body {
				t.Fatalf("got %+v after %+v, want two attempts with one body", delivery, requests)
			}
		})
	}
}
