package e2e

import (
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestAFailedAttemptIsRetriedInEveryMode(t *testing.T) {
	t.Parallel()
	modes := map[string]func(*testing.T) *testkit.Service{
		"in process": func(t *testing.T) *testkit.Service { return testkit.Start(t, "--retry-schedule", "50ms") },
		"in memory": func(t *testing.T) *testkit.Service {
			return testkit.Start(t, "--retry-schedule", "50ms", "--in-memory")
		},
		"on PostgreSQL": func(t *testing.T) *testkit.Service {
			return testkit.Start(t, "--retry-schedule", "50ms", "--database", testservers.Database(t))
		},
		"with an external Redis": func(t *testing.T) *testkit.Service {
			return testkit.Start(t, "--retry-schedule", "50ms", "--redis", testservers.Redis(t).URL)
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

func TestDeliveriesOfManySubscriptionsArePagedInMemory(t *testing.T) {
	t.Parallel()
	receiver, pombo := testkit.NewReceiver(t), testkit.Start(t, "--in-memory")
	for range 3 {
		pombo.Subscribe("acme", receiver.URL, `"paused":true`)
	}
	for range 4 {
		pombo.Publish("acme", "invoice.paid", "null")
	}
	for size := 1; size <= 5; size++ {
		listed := testkit.Must(client.Collect(pombo.Tenant("acme").Deliveries(t.Context(), client.DeliveryFilter{PageSize: size})))(t)
		if len(listed) != 12 {
			t.Errorf("pages of %d gave %d deliveries, want 12", size, len(listed))
		}
	}
}
