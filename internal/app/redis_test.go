package app_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// wantDelivery takes an event through a failed attempt and a retry, which waits in the queue.
func wantDelivery(t *testing.T, node *testkit.Service) {
	t.Helper()
	node.Subscribe("acme", testkit.NewReceiver(t, http.StatusBadGateway, http.StatusOK).URL, `"retry_schedule":["2s"]`)
	node.AwaitStatus("acme", node.Publish("acme", "note", "1"), client.Succeeded)
	if log := node.Log(); strings.Contains(log, "the queue is failing") {
		t.Errorf("the log has %s", log)
	}
}

// asUser makes a Redis user with the rules of an ACL, and has the fleet's nodes use it.
func (f fleet) asUser(rules string) (admin *redis.Client) {
	admin = redis.NewClient(&redis.Options{Addr: f.Addr})
	f.t.Cleanup(func() { admin.Close() })
	testkit.Must(admin.ACLSetUser(f.t.Context(), "pombo", strings.Fields("reset on >hunter2 "+rules)...).Result())(f.t)
	f.URL = "redis://pombo:hunter2@" + f.Addr
	return admin
}

func TestARestrictedRedisUserWorks(t *testing.T) {
	least := regexp.MustCompile("(?s)ACL SETUSER pombo on >PASSWORD (.*?)```").FindStringSubmatch(page(t, "managed.md"))[1]
	for name, rules := range map[string]string{
		"no channels":       "~* +@all",
		"nothing dangerous": "~asynq:* ~pombo:* +@all -@dangerous -@admin -@pubsub -config -info -script -client",
		"the manual's":      least,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			admin := f.asUser(rules)
			wantDelivery(t, f.start())
			for _, denied := range testkit.Must(admin.ACLLog(t.Context(), 100).Result())(t) {
				if denied.Context == "lua" || denied.Reason != "command" {
					t.Errorf("Redis refused %s %s", denied.Reason, denied.Object)
				}
			}
			if left := admin.Keys(t.Context(), "*probe").Val(); len(left) > 0 {
				t.Errorf("the check of rights left %v", left)
			}
		})
	}
}

func TestStartUpNamesTheRightThatRedisWithholds(t *testing.T) {
	f := newFleet(t)
	for rules, want := range map[string]string{
		"~* +@all -@scripting":           "allow +eval +evalsha",
		"~* +@all -@blocking -rpoplpush": "allow +blmove +rpoplpush",
		"~pombo:* +@all":                 "allow ~asynq:*",
		"~asynq:* +@all":                 "allow ~pombo:*",
		"~* +@all -ping":                 "'ping'",
	} {
		f.asUser(rules)
		f.wantRefusal(want)
	}
	f.wantRefusal("allow +evalsha", "--redis", testservers.Redis(t, "--rename-command", "EVALSHA", "").URL)
}

// startTLSRedis starts a server that takes only TLS, with a certificate of its own for host.
func startTLSRedis(t *testing.T, ca *keyPair, host, settings string, args ...string) (port string, admin *redis.Client) {
	pair, dir, port := issue(t, ca, host), t.TempDir(), testservers.FreePort(t)
	config := filepath.Join(dir, "redis.conf")
	save(t, config, fmt.Appendf(nil, "bind 127.0.0.1\nport 0\ndir %q\ntls-port %s\ntls-cert-file %q\ntls-key-file %q\ntls-ca-cert-file %q\n"+
		"tls-auth-clients no\ntls-replication yes\n%s\n", dir, port, pair.certFile, pair.keyFile, ca.certFile, settings))
	testservers.Start(t, exec.Command(testservers.RedisProgram(t), append([]string{config}, args...)...), "127.0.0.1:"+port)
	trust := ca.trusted()
	trust.ServerName = host
	admin = redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, TLSConfig: trust})
	t.Cleanup(func() { admin.Close() })
	return port, admin
}

func TestRedisOverTLSIsVerified(t *testing.T) {
	f, ca := newFleet(t), issue(t, nil, "ca")
	f.wantRefusal("starts with rediss://", "--redis-ca-file", ca.certFile)
	port, _ := startTLSRedis(t, ca, "localhost", "")
	f.URL = "rediss://127.0.0.1:" + port
	f.wantRefusal("cannot validate certificate for 127.0.0.1", "--redis-ca-file", ca.certFile)
	f.URL = "valkeys://localhost:" + port
	f.wantRefusal("unknown authority")
	f.wantRefusal("unknown authority", "--redis-ca-file", issue(t, nil, "another").certFile)
	wantDelivery(t, f.start("--redis-ca-file", ca.certFile))
}

func TestSentinelOverTLSWithACertificateForEachNode(t *testing.T) {
	f, ca := newFleet(t), issue(t, nil, "ca")
	master, _ := startTLSRedis(t, ca, "127.0.0.1", "")
	sentinel, _ := startTLSRedis(t, ca, "localhost", "sentinel monitor pombo 127.0.0.1 "+master+" 1", "--sentinel")
	f.URL = "rediss://localhost:" + sentinel + "?master_name=pombo"
	f.wantRefusal("unknown authority", "--redis-mode", "sentinel")
	wantDelivery(t, f.start("--redis-mode", "sentinel", "--redis-ca-file", ca.certFile))
}

// The first node is announced by its address and certified by the URL's name, as managed hosts
// do it. The second has a certificate for its own address.
func TestClusterOverTLSWithACertificateForEachNode(t *testing.T) {
	f, ca := newFleet(t), issue(t, nil, "ca")
	const member = "cluster-enabled yes\ntls-cluster yes\ncluster-port "
	bus := testservers.FreePort(t)
	port, first := startTLSRedis(t, ca, "localhost", member+bus)
	_, second := startTLSRedis(t, ca, "127.0.0.1", member+testservers.FreePort(t))
	testkit.Must(first.ClusterAddSlotsRange(t.Context(), 0, 8191).Result())(t)
	testkit.Must(second.ClusterAddSlotsRange(t.Context(), 8192, 16383).Result())(t)
	testkit.Must(second.Do(t.Context(), "cluster", "meet", "127.0.0.1", port, bus).Result())(t)
	f.URL = "rediss://localhost:" + port
	testkit.Eventually(t, "the cluster to form", func() bool {
		return strings.Count(first.ClusterInfo(t.Context()).Val()+second.ClusterInfo(t.Context()).Val(), "cluster_state:ok") == 2
	})
	wantDelivery(t, f.start("--redis-mode", "cluster", "--redis-ca-file", ca.certFile))
}
