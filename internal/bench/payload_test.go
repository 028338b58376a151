package bench

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestEventDataIsJSONOfAboutTheSizeAsked(t *testing.T) {
	for _, size := range []int{1, 1024, 20480} {
		data := newEventMaker(workloadOf(t, fmt.Sprintf("--size %d", size))).event(42).data
		if !json.Valid(data) || len(data) < size-20 || len(data) > size+80 {
			t.Errorf("--size %d: got %d bytes: %.100s", size, len(data), data)
		}
		if number, found := eventNumberIn(data); !found || number != 42 {
			t.Errorf("--size %d: found event %d (%t), want 42", size, number, found)
		}
	}
}

func TestEveryTenantUsesEveryKeyAndFilter(t *testing.T) {
	// Equal counts are the trap: numbering over all events would give each tenant one key.
	w := workloadOf(t, "--events 16 --tenants 4 --ordering-keys 4 --filters 4")
	events := newEventMaker(w)
	keys, shards := map[string]bool{}, map[string]bool{}
	for n := range w.Events {
		e := events.event(n)
		var data struct{ Shard string }
		if err := json.Unmarshal(e.data, &data); err != nil {
			t.Fatal(err)
		}
		keys[fmt.Sprint(w.tenantOf(n), e.orderingKey)] = true
		shards[fmt.Sprint(w.tenantOf(n), data.Shard)] = true
	}
	if len(keys) != 16 || len(shards) != 16 {
		t.Errorf("got keys %v and shards %v, want 4 of each in each of 4 tenants", keys, shards)
	}
}
