package faults

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// Milliseconds of silence after which Sentinel and Cluster give a master up.
const downAfter = "2000"

// A server is one Redis process with a client of its own.
type server struct {
	*testservers.RedisServer
	client *redis.Client
	t      testing.TB
}

func newServer(t testing.TB, args ...string) *server {
	s := &server{RedisServer: testservers.Redis(t, append(args, "--repl-diskless-sync-delay", "0")...), t: t}
	s.client = redis.NewClient(&redis.Options{Addr: s.Addr, ReadTimeout: testkit.Patience})
	t.Cleanup(func() { s.client.Close() })
	return s
}

func (s *server) do(command ...any) {
	s.t.Helper()
	if err := s.client.Do(s.t.Context(), command...).Err(); err != nil {
		s.t.Fatalf("%s: %.100v: %v", s.Addr, command, err)
	}
}

func (s *server) freeze() { signal(s.t, s.Pid(), syscall.SIGSTOP) }
func (s *server) thaw()   { signal(s.t, s.Pid(), syscall.SIGCONT) }

func (s *server) port() string { return s.Addr[strings.LastIndex(s.Addr, ":")+1:] }

// replication returns a field of INFO, or "" if the server does not answer.
func (s *server) replication(field string) string {
	return s.client.InfoMap(s.t.Context(), "replication").Item("Replication", field)
}

func (s *server) isMaster() bool { return s.replication("role") == "master" }

func (s *server) follows(master *server) bool {
	return s.replication("master_port") == master.port() && s.replication("master_link_status") == "up" &&
		strings.Contains(master.replication("slave0"), "state=online")
}

// A pair is a master and its one replica, whichever is which.
type pair [2]*server

// roles waits until one follows the other.
func (p pair) roles() (master, replica *server) {
	master, replica = p[0], p[1]
	testkit.Eventually(master.t, "a replica to follow its master", func() bool {
		if replica.follows(master) {
			return true
		}
		master, replica = replica, master
		return false
	})
	return master, replica
}

// sentinels are three that watch a pair.
type sentinels struct {
	pair
	clients []*redis.SentinelClient
	flags   []string
}

func newSentinels(t testing.TB) *sentinels {
	s := &sentinels{pair: pair{newServer(t), newServer(t)}}
	s.pair[1].do("replicaof", "127.0.0.1", s.pair[0].port())
	master, _ := s.roles()
	var addrs []string
	for range 3 {
		dir, port := t.TempDir(), testservers.FreePort(t)
		config, addr := filepath.Join(dir, "sentinel.conf"), net.JoinHostPort("127.0.0.1", port)
		check(t, os.WriteFile(config, fmt.Appendf(nil, `bind 127.0.0.1
port %s
dir %q
sentinel monitor pombo 127.0.0.1 %s 2
sentinel down-after-milliseconds pombo %s
sentinel failover-timeout pombo 3000
`, port, dir, master.port(), downAfter), 0o600))
		testservers.Start(t, exec.Command(testservers.RedisProgram(t), config, "--sentinel"), addr)
		client := redis.NewSentinelClient(&redis.Options{Addr: addr})
		t.Cleanup(func() { client.Close() })
		s.clients, addrs = append(s.clients, client), append(addrs, addr)
	}
	s.flags = []string{"--redis-mode", "sentinel", "--redis", "redis://" + addrs[0] + "?master_name=pombo&addr=" + addrs[1] + "&addr=" + addrs[2]}
	s.awaitAgreement(master)
	return s
}

// awaitAgreement waits until each sentinel knows the others, the replica and this master.
func (s *sentinels) awaitAgreement(master *server) {
	testkit.Eventually(master.t, "the sentinels to agree on "+master.Addr, func() bool {
		return !slices.ContainsFunc(s.clients, func(client *redis.SentinelClient) bool {
			view := client.Master(master.t.Context(), "pombo").Val()
			return view["port"] != master.port() || view["num-other-sentinels"] != "2" || view["num-slaves"] != "1"
		})
	})
}

// failOver has the sentinels promote the replica between fail and mend.
func (s *sentinels) failOver(fail, mend func(master *server)) {
	master, replica := s.roles()
	fail(master)
	s.awaitAgreement(replica)
	mend(master)
	master.do("replicaof", "127.0.0.1", replica.port()) // the sentinels would, some ten seconds later
	s.roles()
}

// A cluster is three masters, each with a replica.
type cluster struct {
	pairs []pair
	flags []string
}

func newCluster(t testing.TB) *cluster {
	const masters, slots = 3, 16384
	c := &cluster{}
	var members []*server
	for i := range 2 * masters {
		bus := testservers.FreePort(t)
		s := newServer(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", downAfter,
			"--cluster-replica-validity-factor", "0", "--cluster-allow-replica-migration", "no")
		s.do("cluster", "set-config-epoch", i+1)
		if i < masters {
			s.do("cluster", "addslotsrange", i*slots/masters, (i+1)*slots/masters-1)
		}
		for _, other := range members {
			other.do("cluster", "meet", "127.0.0.1", s.port(), bus)
		}
		members = append(members, s)
	}
	for i, master := range members[:masters] {
		replica := members[masters+i]
		testkit.Eventually(t, "a replica to meet its master", func() bool {
			return replica.client.ClusterReplicate(t.Context(), master.id()).Err() == nil
		})
		c.pairs = append(c.pairs, pair{master, replica})
	}
	c.flags = []string{"--redis-mode", "cluster", "--redis", members[0].URL + "?addr=" + members[1].Addr + "&addr=" + members[2].Addr}
	c.awaitWhole()
	return c
}

func (s *server) id() string { return testkit.Must(s.client.ClusterMyID(s.t.Context()).Result())(s.t) }

// awaitWhole waits until every member sees every master with its replica.
func (c *cluster) awaitWhole() {
	for _, p := range c.pairs {
		p.roles()
		for _, s := range p {
			testkit.Eventually(s.t, "the cluster to be whole", func() bool {
				nodes := s.client.ClusterNodes(s.t.Context()).Val()
				return strings.Count(nodes, "slave") == len(c.pairs) && !strings.Contains(nodes, "fail") &&
					strings.Contains(s.client.ClusterInfo(s.t.Context()).Val(), "cluster_state:ok")
			})
		}
	}
}

func (c *cluster) masters() (clients []*redis.Client) {
	for _, p := range c.pairs {
		master, _ := p.roles()
		clients = append(clients, master.client)
	}
	return clients
}

// holderOf returns the slot of a partition, and the index of the pair that holds it.
func (c *cluster) holderOf(partition string) (slot, holder int) {
	first := c.pairs[0][0]
	slot = int(testkit.Must(first.client.ClusterKeySlot(first.t.Context(), partition).Result())(first.t))
	return slot, slices.IndexFunc(c.masters(), func(master *redis.Client) bool {
		return master.Exists(first.t.Context(), partition).Err() == nil // the others redirect
	})
}

// failOver has the cluster promote a partition's replica between fail and mend.
func (c *cluster) failOver(partition string, fail, mend func(master, replica *server)) {
	_, holder := c.holderOf(partition)
	master, replica := c.pairs[holder].roles()
	fail(master, replica)
	testkit.Eventually(master.t, "the replica to take over", replica.isMaster)
	mend(master, replica)
	c.awaitWhole()
}

// migrate moves a partition's slot to the next master, a few keys at a time, as redis-cli does.
func (c *cluster) migrate(partition string) {
	slot, holder := c.holderOf(partition)
	from, _ := c.pairs[holder].roles()
	to, _ := c.pairs[(holder+1)%len(c.pairs)].roles()
	to.do("cluster", "setslot", slot, "importing", from.id())
	from.do("cluster", "setslot", slot, "migrating", to.id())
	for {
		keys := testkit.Must(from.client.ClusterGetKeysInSlot(from.t.Context(), slot, 3).Result())(from.t)
		if len(keys) == 0 {
			break
		}
		command := []any{"migrate", "127.0.0.1", to.port(), "", 0, testkit.Patience.Milliseconds(), "replace", "keys"}
		for _, key := range keys {
			command = append(command, key)
		}
		from.do(command...)
	}
	to.do("cluster", "setslot", slot, "node", to.id())
	from.do("cluster", "setslot", slot, "node", to.id())
	c.awaitWhole()
}
