package doctor_test

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

const root = "pombo:{pombo-0}:"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// busyStore has an ordered lane with deliveries that succeeded, wait for a
// retry, are in flight, in line and scheduled, and a paused lane with all of them.
func busyStore(t *testing.T, client *redis.Client) (s *store.Store, firstEvent string) {
	ctx := t.Context()
	check(t, client.FlushAll(ctx).Err())
	s, err := store.Open(ctx, client, store.Config{DisableAfter: time.Hour})
	check(t, err)
	t.Cleanup(s.Close)
	version := func() store.Position {
		tenant, err := s.Tenant(ctx, "acme")
		check(t, err)
		return tenant.Version
	}
	for _, status := range []store.LaneStatus{store.Active, store.Paused} {
		limits := store.Limits{ID: string(status), MaxInFlight: 4, Timeout: 60_000, Ordered: true}
		check(t, s.SaveLane(ctx, store.LaneChange{Lane: store.Lane{Tenant: "acme"}, Version: version(), Document: []byte("{}"), Limits: limits, Status: status}))
	}

	pub := &store.Publication{Tenant: "acme", Version: version()}
	for _, key := range []string{"a", "b", "c", "c", "later", "unwanted"} {
		e := &store.Event{Tenant: "acme", Type: "order/" + strings.Repeat("x", 150), OrderingKey: key, Lanes: []int{1, 2}}
		e.SetData([]byte(`{}`))
		pub.Events = append(pub.Events, e)
	}
	pub.Events[0].CallerID, pub.Events[4].DeliverAt, pub.Events[5].Lanes = "first", store.PositionAt(time.Now().Add(time.Hour)), nil
	check(t, s.Accept(ctx, pub))

	p := s.PartitionOf("acme")
	claims, err := p.NewTurn(nil, []store.Call{{Lane: store.Lane{Tenant: "acme", Number: 1}}}, 1<<30).Take(ctx)
	check(t, err)
	attempt := &store.Attempt{StartedAt: time.Now()}
	_, err = p.NewTurn([]*store.Result{
		{Claim: claims[0], Outcome: store.Succeeded, Attempt: attempt},
		{Claim: claims[1], Outcome: store.Again, Attempt: attempt, Wait: time.Minute},
	}, nil, 1<<30).Take(ctx)
	check(t, err)
	return s, pub.Events[0].Position.String()
}

func TestInvariantNamesEachKindOfDamage(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--appendfsync", "no").Addr})
	defer client.Close()
	s, _ := busyStore(t, client)
	check(t, doctor.Invariant(t.Context(), s))

	// Each command's first argument is a key, and @ is the first event's position.
	for command, want := range map[string]string{
		"DEL acme/1/retries":                             "in no queue and has no lease",
		"DEL leases":                                     "in no queue and has no lease",
		"ZADD leases 1 acme/9":                           "miscounts its leases",
		"DEL wakes":                                      "wake-up is not in the index",
		"ZADD wakes 1 acme/9":                            "outlived its lane",
		"DEL paused":                                     "index of paused ones",
		"DEL acme/1/holders":                             "ordering key that none holds",
		"ZPOPMIN acme/2/pending":                         "a delivery that is not pending",
		"HINCRBY unfinished acme/@ 1":                    "event miscounts",
		"HDEL unfinished acme/@":                         "counts as finished",
		"DEL finished":                                   "kept for ever",
		"HDEL acme/data @":                               "has no data",
		"HSET acme/data @ garbage":                       "is damaged",
		"HSET acme/1/journals @ garbage":                 "is damaged",
		"HSET lanes acme/1 garbage":                      "is damaged",
		"HSET acme/data 1000000000000000 orphan":         "outlived its event",
		"ZADD acme/1/failed @ @":                         "exactly one status",
		"DEL acme/1/succeeded":                           "lacks its data or a delivery",
		"DEL acme/ids":                                   "index of ids",
		"DEL tenant-list":                                "list of tenants",
		"HSET acme/jobs job {}":                          "never due",
		"COPY acme/2/backlog " + root + "acme/2/retries": "more than one place",
		`HSET lanes acme/2 {"status":"active","pending":5,"flying":0,"backlog":1}`: "has no wake-up and no lease",
	} {
		s, first := busyStore(t, client)
		var args []any
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Replace(command, " ", " "+root, 1), "@", first)) {
			args = append(args, word)
		}
		check(t, client.Do(t.Context(), args...).Err())
		if err := doctor.Invariant(t.Context(), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: got %v, want %q", command, err, want)
		}
	}
}
