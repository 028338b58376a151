package faults

import (
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// Each set-up starts its servers and nodes, and returns the faults that it can meet.
var setUps = map[string]func(*run) []fault{
	"private":    privateSetUp,
	"standalone": standaloneSetUp,
	"sentinel":   sentinelSetUp,
	"cluster":    clusterSetUp,
}

// One node, with its private Redis and SQLite.
func privateSetUp(r *run) []fault {
	dir := datadir.Dir(r.t.TempDir())
	r.start([]string{"--data-dir", string(dir), "--max-memory", "64MiB"}, "all")
	n := r.nodes[0]
	tear := func(tail string) func() {
		return func() {
			n.kill()
			tearAppendOnlyFile(r.t, dir.Redis(), tail)
			n.start()
		}
	}
	return slices.Concat([]fault{
		r.killNode(), r.rollingRestart(), r.freezeNode(),
		{"kill -9 of Redis", inFlight, func() { signal(r.t, privatePid(r.t, dir), syscall.SIGKILL) }},
		{"append-only file ends mid-command", inFlight, tear(halfCommand)},
		{"append-only file ends in zeros", inFlight, tear(halfCommand + unwrittenBlock)},
	}, onLinux(fault{"full disk", inFlight, func() {
		limitFileSize(r.t, n.pid(), fullDisk) // for SQLite, and for each Redis that it starts
		limitFileSize(r.t, privatePid(r.t, dir), fullDisk)
		time.Sleep(2 * time.Second)
		limitFileSize(r.t, n.pid(), "unlimited")
		limitFileSize(r.t, privatePid(r.t, dir), "unlimited")
	}}))
}

// An API node and two workers, with a proxy before Redis and another before PostgreSQL.
func standaloneSetUp(r *run) []fault {
	redis, postgres := newServer(r.t), testkit.Must(url.Parse(testservers.Postgres(r.t)))(r.t)
	toRedis, toPostgres := newProxy(r.t, redis.Addr), newProxy(r.t, postgres.Host)
	postgres.Host = toPostgres.addr
	r.start([]string{"--redis", "redis://" + toRedis.addr, "--archive", postgres.String()}, "api", "worker", "worker")
	return slices.Concat([]fault{
		r.killNode(), r.rollingRestart(), r.killDuringMove(toPostgres), r.flushScripts(), r.deleteQueues(),
		{"kill -9 of Redis", inFlight, redis.Restart},
		{"cut Redis connections", inFlight, toRedis.cut},
		{"stalled Redis connections", inFlight, func() {
			toRedis.flow.Lock()
			defer toRedis.flow.Unlock()
			time.Sleep(pastLease)
		}},
		{"lost Redis replies", inFlight, func() {
			toRedis.dropReplies.Store(true)
			time.Sleep(time.Second)
			toRedis.dropReplies.Store(false)
		}},
		{"PostgreSQL outage", none, func() {
			toPostgres.down.Store(true)
			defer toPostgres.down.Store(false)
			toPostgres.cut()
			time.Sleep(2 * time.Second)
			r.awaitFlow(0) // of the streams that need no id looked up
		}},
	}, onLinux(fault{"full disk", inFlight, func() {
		limitFileSize(r.t, redis.Pid(), fullDisk)
		testkit.Eventually(r.t, "Redis to exit", func() bool { return !redis.isMaster() })
		redis.Restart()
	}}))
}

// Two nodes, on a master and its replica under three sentinels.
func sentinelSetUp(r *run) []fault {
	s := newSentinels(r.t)
	r.start(slices.Concat(s.flags, []string{"--archive", testservers.Postgres(r.t)}), "all", "all")
	return slices.Concat([]fault{
		r.killNode(), r.freezeNode(),
		{"failover: master killed", inFlight, func() { s.failOver((*server).Kill, (*server).Restart) }},
		{"failover: master frozen", inFlight, func() { s.failOver((*server).freeze, (*server).thaw) }},
		{"failover: SENTINEL FAILOVER", unreplicated, func() {
			s.failOver(func(*server) {
				testkit.Eventually(r.t, "a failover to start", func() bool { return s.clients[0].Failover(r.t.Context(), "pombo").Err() == nil })
			}, func(*server) {})
		}},
	}, onLinux(r.skewClock(time.Hour), r.skewClock(-time.Hour)))
}

// Two nodes, on three masters with a replica each.
func clusterSetUp(r *run) []fault {
	c := newCluster(r.t)
	r.start(slices.Concat(c.flags, []string{"--partitions", "6", "--archive", testservers.Postgres(r.t)}), "all", "all")
	failOver := func(fail, mend func(master, replica *server)) func() {
		return func() { c.failOver(r.partition().Name(), fail, mend) }
	}
	return []fault{
		r.killNode(), r.rollingRestart(), r.flushScripts(), r.deleteQueues(),
		{"slot migration", inFlight, func() { c.migrate(r.partition().Name()) }},
		{"failover: master killed", inFlight, failOver(func(master, _ *server) { master.Kill() }, func(master, _ *server) { master.Restart() })},
		{"failover: CLUSTER FAILOVER", inFlight, failOver(func(_, replica *server) { replica.do("cluster", "failover") }, func(_, _ *server) {})},
	}
}
