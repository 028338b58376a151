package doctor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// busyStore is what a stopped node left: deliveries that have succeeded, wait for a retry,
// are blocked, paused and scheduled, with an erased event and an erased tenant.
func busyStore(t *testing.T, location string) *store.Store {
	node := testkit.Start(t, "--database", location, "--retry-schedule", "1h")
	node.Subscribe("acme", testkit.NewReceiver(t, 200, 500).URL, `"id":"ordered","ordered":true`)
	node.AwaitStatus("acme", node.Publish("acme", "note", "1"), client.Succeeded)
	node.Subscribe("acme", "http://127.0.0.1:1", `"id":"paused","paused":true`)
	for range 3 {
		node.Publish("acme", "note", "1", `"ordering_key":"a"`)
	}
	later := fmt.Sprintf(`"deliver_at":%q`, time.Now().Add(time.Hour).Format(time.RFC3339))
	node.Publish("acme", "note", "1", later)
	node.Call("DELETE", "/v1/tenants/acme/events/"+node.Publish("acme", "note", "1", later), "").Want(204)
	node.Subscribe("gone", "http://127.0.0.1:1", `"paused":true`)
	node.Publish("gone", "note", "1")
	testkit.Eventually(t, "the deliveries behind a retry to be blocked", func() bool {
		return testkit.Count(t, node.App.Stores.DB, "pombo_delivery_log WHERE stage = 'blocked'") == 2
	})
	node.App.Close()

	s := testkit.OpenStore(t, location, store.Config{})
	if err := s.EraseTenant(t.Context(), testkit.Must(s.Tenant(t.Context(), "gone"))(t).ID); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestInvariantNamesEachKindOfDamage(t *testing.T) {
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		s := busyStore(t, location)
		// Adding 1 at the question mark does the damage, and adding -1 mends it.
		for damage, want := range map[string]string{
			"pombo_subscriptions SET pending = pending + ? WHERE id = 'paused'":                                  "pending count is wrong (1 found: acme/paused)",
			"pombo_tenants SET backlog = backlog + ? WHERE name = 'acme'":                                        "backlog is wrong (1 found: acme)",
			"pombo_tenants SET stored = stored + ? WHERE name = 'acme'":                                          "stored bytes are wrong (1 found: acme)",
			"pombo_tenants SET last_position = last_position - ? WHERE name = 'acme'":                            "past its last position (1 found: acme)",
			"pombo_delivery_log SET finished = finished + ? WHERE subscription = 2 AND due > 0":                  "stage and end disagree (4 found: acme/dlv_",
			"pombo_delivery_log SET stage = CASE ? WHEN 1 THEN 'untried' ELSE '' END WHERE status = 'succeeded'": "stage and end disagree (1 found",
			"pombo_delivery_log SET key_hash = key_hash + ? WHERE stage = 'retrying'":                            "blocked with nothing ahead of it (1 found",
			"pombo_event_log SET position = position - ? WHERE deliveries = 1":                                   "has no event (2 found",
			"pombo_subscriptions SET number = number + ? WHERE id = 'paused'":                                    "has no subscription (5 found",
		} {
			if err := doctor.Invariant(t.Context(), s); err != nil {
				t.Fatalf("before %s: %v", damage, err)
			}
			testkit.Exec(t, s.DB(), "UPDATE "+strings.Replace(damage, "?", "1", 1))
			if err := doctor.Invariant(t.Context(), s); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("after %s: got %v, want %q", damage, err, want)
			}
			testkit.Exec(t, s.DB(), "UPDATE "+strings.Replace(damage, "?", "(-1)", 1))
		}
	})
}
