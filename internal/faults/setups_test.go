package faults

import (
	"fmt"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// Each set-up starts its servers and nodes, and returns the faults that it can meet.
var setUps = map[string]func(*run) []fault{
	"sqlite":     sqliteSetUp,
	"postgres":   postgresSetUp,
	"standalone": standaloneSetUp,
	"sentinel":   sentinelSetUp,
	"cluster":    clusterSetUp,
}

const setUpsOnPostgres = 4

// One node, with SQLite and its private Redis.
func sqliteSetUp(r *run) []fault {
	dir := datadir.Dir(r.t.TempDir())
	fullDisk := r.mountDisk(string(dir))
	n := &node{t: r.t, role: "all", flags: []string{"--data-dir", string(dir), "--database", "", "--max-memory", "64MiB"}}
	n.start()
	r.nodes, r.stores = []*node{n}, openStores(r.t, n.flags...)

	dial, release, err := redisx.DialRunning(dir.Queue())
	check(r.t, err)
	r.t.Cleanup(release)
	client := dial().(*redis.Client)
	r.t.Cleanup(func() { client.Close() })
	var pid int
	signalRedis := func(sent syscall.Signal) func() {
		return func() {
			testkit.Eventually(r.t, "the private Redis", func() bool {
				pid = r.info(client, "Server", "process_id")
				return pid > 0
			})
			signal(r.t, pid, sent)
		}
	}
	return slices.Concat([]fault{
		r.killNode(), r.restartOnlyNode(), r.freezeOnlyNode(), r.flush(only(client)),
		queueFault("kill -9 of Redis", signalRedis(syscall.SIGKILL)),
		r.outage("SIGSTOP of Redis", signalRedis(syscall.SIGSTOP), func() { signal(r.t, pid, syscall.SIGCONT) }),
	}, r.memoryFaults(client), onLinux(r.failSQLiteWrites()), fullDisk)
}

// startOnPostgres starts a PostgreSQL that syncs to disk, and nodes that each reach it through a proxy of their own.
func (r *run) startOnPostgres(flags []string, roles ...string) {
	r.postgres, r.share = testservers.StartPostgres(r.t, "-c", "fsync=on"), 1.0/setUpsOnPostgres
	r.openOutbox()
	for i, role := range roles {
		database := testkit.Must(url.Parse(r.postgres.URL))(r.t)
		n := &node{t: r.t, name: fmt.Sprint("node", i), role: role, toPostgres: newProxy(r.t, database.Host)}
		database.Host, database.RawQuery = n.toPostgres.addr, database.RawQuery+"&application_name="+n.name
		n.flags = slices.Concat(flags, []string{"--database", database.String(), "--outbox", database.String()})
		n.start()
		r.nodes = append(r.nodes, n)
	}
	r.stores = openStores(r.t, "--database", r.postgres.URL, "--encryption-key", testkit.EncryptionKey)
}

// Three nodes with a role each, for the faults of the database.
func postgresSetUp(r *run) []fault {
	r.startOnPostgres([]string{"--redis", newServer(r.t).URL}, "api", "all", "worker")
	return slices.Concat([]fault{
		r.rollingRestart(), r.killPostgres(), r.loseCommitReplies(), r.freezeOutOfTransaction(),
		r.freezeInTransaction("SIGSTOP in a transaction", func([]byte) int { return 0 }),
		r.freezeInTransaction("SIGSTOP halfway through a request", commitAt),
	}, onLinux(r.failPostgresWrites()))
}

// Two nodes, with a proxy before one Redis.
func standaloneSetUp(r *run) []fault {
	server := newServer(r.t)
	toRedis := newProxy(r.t, server.Addr)
	r.startOnPostgres([]string{"--redis", "redis://" + toRedis.addr}, "all", "all")
	loseReplies := func() { toRedis.intercept(func([]byte) interception { return interception{loseReply: true} }) }
	return slices.Concat([]fault{
		r.loseNode(), r.flush(only(server.client)),
		r.outage("Redis outage", server.Kill, server.Restart),
		r.outage("SIGSTOP of Redis", server.freeze, server.thaw),
		r.outage("lost Redis replies", loseReplies, func() { toRedis.intercept(nil) }),
	}, r.memoryFaults(server.client))
}

// Two nodes, on a master and its replica under three sentinels.
func sentinelSetUp(r *run) []fault {
	s := newSentinels(r.t)
	r.startOnPostgres(s.flags, "all", "all")
	var wrongClocks []fault
	if *long { // they need a second build of pombo, with cgo
		wrongClocks = onLinux(r.skewClock(time.Hour), r.skewClock(-time.Hour))
	}
	return slices.Concat([]fault{
		r.killNode(),
		queueFault("failover: master killed", func() { s.failOver((*server).Kill, (*server).Restart) }),
		queueFault("failover: master frozen", func() { s.failOver((*server).freeze, (*server).thaw) }),
		queueFault("failover: SENTINEL FAILOVER", func() {
			s.failOver(func(*server) {
				testkit.Eventually(r.t, "a failover to start", func() bool { return s.clients[0].Failover(r.t.Context(), "pombo").Err() == nil })
			}, func(*server) {})
		}),
	}, wrongClocks)
}

// Two nodes, on three masters with a replica each.
func clusterSetUp(r *run) []fault {
	const partitions = 6
	c := newCluster(r.t)
	r.startOnPostgres(slices.Concat(c.flags, []string{"--partitions", fmt.Sprint(partitions)}), "all", "all")
	queue := func() string { return fmt.Sprint("pombo-deliveries-", r.random.IntN(partitions)) }
	failOver := func(fail, mend func(master, replica *server)) func() {
		return func() { c.failOver(queue(), fail, mend) }
	}
	return []fault{
		r.rollingRestart(), r.cutOffNode(), r.flush(c.masters),
		queueFault("slot migration", func() { c.migrate(queue()) }),
		queueFault("failover: master killed", failOver(func(master, _ *server) { master.Kill() }, func(master, _ *server) { master.Restart() })),
		queueFault("failover: CLUSTER FAILOVER", failOver(func(_, replica *server) { replica.do("cluster", "failover") }, func(_, _ *server) {})),
	}
}
