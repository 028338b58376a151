package format1

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/webhook"
)

func (s *scene) checkUpgraded() {
	t, tally := s.t, s.tally()
	same(t, "tenants, events and pending deliveries", []int64{tally.Tenants, tally.Events, tally.Pending}, []int64{2, 9, 4})
	same(t, "the id", must(s.Into.Meta(t.Context(), store.MetaID)), "DGTC23SFPC")
	same(t, "keys", slices.Sorted(slices.Values(must(s.redis.Keys(t.Context(), "*pombo*").Result()))), []string{metaKey, root + "clock"})
	same(t, "the format that old nodes see", s.redis.HGet(t.Context(), metaKey, "format").Val(), "2")
	refuses(t, s.redis.Get(t.Context(), root+"clock").Err(), "WRONGTYPE")
	same(t, "error", s.Into.DB().Read(t.Context(), func(tx *sqldb.Tx) error {
		same(t, "the archive's tables", tx.HasTable("pombo_events") || tx.HasTable("pombo_deliveries"), false)
		same(t, "the archive's fence", tx.Get("SELECT 1 FROM pombo_migrations WHERE version = 2").Scan(new(int)), true)
		return nil
	}), nil)
}

func TestAnUpgradeCutShortAtAnyCallGoesOn(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			s, hook := newScene(t, database).fence(), &cutter{}
			s.do("SET", "another application's", "key")
			s.redis.AddHook(hook)
			calls := 1
			for ; s.redis.HExists(t.Context(), metaKey, "id").Val(); calls++ {
				var ctx context.Context
				ctx, hook.cut = context.WithCancel(t.Context())
				hook.callsLeft = calls
				if err := s.FromRedis(ctx, s.redis); err != nil && ctx.Err() == nil {
					t.Fatalf("after %d calls: %v", calls, err)
				}
			}
			same(t, "it was cut short often", calls > 20, true)
			s.checkUpgraded()
			same(t, "the other key", s.redis.Get(t.Context(), "another application's").Val(), "key")
		})
	}
}

func TestSeveralNodesUpgradeAtOnce(t *testing.T) {
	t.Parallel()
	s, errs := newScene(t, "postgres"), make([]error, 4)
	var nodes sync.WaitGroup
	for i := range errs {
		node := upgradeInto(t, s.database)
		nodes.Go(func() { errs[i] = node.FromRedis(t.Context(), s.redis) })
	}
	nodes.Wait()
	same(t, "errors", errors.Join(errs...), nil)
	s.checkUpgraded()
}

func TestARefusalLeavesTheOldStoreRunnable(t *testing.T) {
	t.Parallel()
	for want, arrange := range map[string]func(*scene){
		"--encryption-key":    func(s *scene) { s.HasKey = func(string) bool { return false } },
		"was not found":       func(s *scene) { s.Upgrade = upgradeInto(s.t, filepath.Join(s.t.TempDir(), "new.db")) },
		"does not merge":      func(s *scene) { same(s.t, "error", s.Into.CreateTenant(s.t.Context(), "initech"), nil) },
		"part of an export":   func(s *scene) { s.do("HSET", metaKey, "importing", "x") },
		"another database":    func(s *scene) { s.do("HSET", metaKey, "copied_to", "x") },
		"cannot be a rolling": func(s *scene) { go pollAsAnOldNode(s.t.Context(), s.redis) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, "sqlite")
			arrange(s)
			refuses(t, s.run(), want)
			same(t, "the format", s.redis.HGet(t.Context(), metaKey, "format").Val(), "1")
			same(t, "the clock's error", s.redis.Get(t.Context(), root+"clock").Err(), nil)
			same(t, "restoring", must(s.Into.Restoring(t.Context())), false)
		})
	}
}

func pollAsAnOldNode(ctx context.Context, client *redis.Client) {
	for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
		client.HMGet(ctx, metaKey, "id")
	}
}

func TestAnArchiveIsNotServedWithoutItsRedis(t *testing.T) {
	t.Parallel()
	s := newScene(t, "sqlite")
	s.do("FLUSHALL")
	refuses(t, s.run(), "the rest of that store was not found")
	refuses(t, s.FromDataDir(t.Context(), t.TempDir()), "the rest of that store was not found")
}

func TestNothingToUpgradeNeedsNoRedis(t *testing.T) {
	t.Parallel()
	server := testservers.Redis(t, "--user", "default", "on", "nopass", "~asynq:*", "+@all")
	client, u := redis.NewClient(&redis.Options{Addr: server.Addr}), upgradeInto(t, filepath.Join(t.TempDir(), "pombo.db"))
	defer client.Close()
	same(t, "restricted", u.FromRedis(t.Context(), client), nil)
	server.Kill()
	refuses(t, u.FromRedis(t.Context(), client), "earlier release's data")
	must(u.Into.Join(t.Context(), store.Node{ID: "first"}, 0))
	same(t, "away after the first start", u.FromRedis(t.Context(), client), nil)
}

func TestADataDirectoryOpensAfterAPowerCut(t *testing.T) {
	t.Parallel()
	testservers.Require(t, "redis-server")
	dir := t.TempDir()
	same(t, "error", os.CopyFS(dir, os.DirFS(fixture)), nil)
	log := filepath.Join(dir, redisDir, "appendonlydir", "appendonly.aof.1.incr.aof")
	same(t, "error", os.WriteFile(log, append(must(os.ReadFile(log)), make([]byte, 100<<10)...), 0o600), nil)
	s := &scene{t: t, Upgrade: upgradeInto(t, filepath.Join(dir, "pombo.db"))}
	for range 2 {
		same(t, "error", s.FromDataDir(t.Context(), dir), nil)
		same(t, "events", s.tally().Events, int64(9))
	}
}

func TestAnUnfinishedErasureBringsNothingBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, "sqlite").fence()
	// globex was erased. So was acme, whose name has been used again since.
	s.do("ZREM", root+"tenant-list", "globex")
	s.extend("tenants", "acme", `"erased":"`+s.position("recent").String()+`"`)
	s.do("HSET", root+"acme/jobs", "erase", `{"status":"running","before":"1"}`)
	same(t, "error", s.run(), nil)
	tally := s.tally()
	same(t, "tenants and events", []int64{tally.Tenants, tally.Events}, []int64{1, 4})
	same(t, "replays", len(must(s.Into.DueReplays(t.Context()))), 0)
}

func TestWorkUnderWaySurvives(t *testing.T) {
	t.Parallel()
	s := newScene(t, "sqlite").fence()
	recent, retrying, waiting := s.position("recent"), s.position("retrying"), s.position("waiting-1")
	s.extend("tenants", "acme", `"lanes":7,"expired":"17989431340000021798943134000001"`)
	s.extend("lanes", "acme/1", `"hold":1798943150000,"breaker":{"at":1798943160000,"cooldown":60000,"free":true}`)
	s.do("ZADD", root+"unhealthy", 1798943135000, "acme/1")
	s.do("HSET", root+"acme/filter-errors", "1", 3, "1 last", "no such key")
	s.extend("lanes", "acme/2", `"gate":{"job":"rpl_1","at":5}`)
	s.do("HSET", root+"acme/jobs", "rpl_1", `{"status":"running","cursor":"`+recent.String()+`","before":"9007199254740992","lane":2,"subscription":"paused","queued":2}`)
	s.do("DEL", root+"acme/2/backlog") // as if they were in flight, or in line
	s.do("RPUSH", root+"finished", "1798943139000 acme/"+recent.String())
	s.do("RPUSH", root+"notices", `{"id":"1798943135000001","type":"pombo.breaker.opened","tenant":"acme","subscription_id":"active"}`)
	same(t, "error", s.run(), nil)

	tenant, subs, err := s.Into.Subscriptions(t.Context(), "acme")
	same(t, "error", err, nil)
	const backlog = 4*(58+webhook.BacklogPerEvent+webhook.BacklogPerDelivery) + 14 // four events of 58 bytes, and one stored attempt
	same(t, "the tenant", []any{tenant.LastSubscription, tenant.Accepted, tenant.Backlog, tenant.Expired, tenant.LastPosition >= 1798943140669478},
		[]any{7, int64(8), int64(backlog), webhook.Place{Due: 1798943134000002, Position: 1798943134000001}, true})
	same(t, "health", subs[0].Health, webhook.Health{
		HeldUntil: 1798943150000000, FailingSince: 1798943134550000, Failures: 1,
		Breaker: webhook.Breaker{OpenedAt: 1798943135000000, ProbeAt: 1798943160000000, Cooldown: time.Minute},
		// Format 1 had neither, so they come from the attempts.
		HealthySince: 1798943134522000, LastFailure: webhook.Failure{Position: retrying, At: 1798943134548000, StatusCode: 503},
	})
	same(t, "filter errors", []any{subs[0].FilterErrors, subs[0].LastFilterError}, []any{3, "no such key"})
	same(t, "gates", []webhook.Time{subs[0].Gate, subs[1].Gate}, []webhook.Time{webhook.Never, recent})
	same(t, "the replay", must(s.Into.Replay(t.Context(), tenant.ID, "rpl_1")).ReplayRange,
		webhook.ReplayRange{SubscriptionID: "paused", After: recent, Before: webhook.Never, Gated: true, Queued: 2, Uncounted: 2})
	same(t, "notices", must(s.Into.Notices(t.Context(), 10)),
		[]webhook.Notice{{ID: "ntc_1798943135000001_0", At: 1798943135000001, Type: webhook.BreakerOpenedNotice, Tenant: "acme", Subscription: "active"}})

	var got [][]any
	deliveries, _, err := s.Into.Deliveries(t.Context(), []webhook.DeliveryKey{
		{SubscriptionKey: subs[0].SubscriptionKey, Position: recent},
		{SubscriptionKey: subs[0].SubscriptionKey, Position: retrying},
		{SubscriptionKey: subs[1].SubscriptionKey, Position: waiting},
	})
	same(t, "error", err, nil)
	for _, d := range deliveries {
		got = append(got, []any{d.Stage, d.Due, d.Finished, d.Round})
	}
	same(t, "deliveries", got, [][]any{
		{webhook.Stage(""), webhook.Time(0), webhook.Time(1798943139000000), 1},
		{webhook.Retrying, webhook.Time(1798943137249000), webhook.Time(0), 1},
		{webhook.Untried, waiting, webhook.Time(0), 0},
	})
}
