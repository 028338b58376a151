package faults

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAReplicaThatCouldLoseEventsIsRefused(t *testing.T) {
	t.Parallel()
	t.Run("sentinel", func(t *testing.T) {
		t.Parallel()
		s := newSentinels(t)
		testWeakReplica(t, s.pair, s.flags, "replica-priority", "0")
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t)
		testWeakReplica(t, c.pairs[1], c.flags, "cluster-replica-no-failover", "yes")
	})
}

func testWeakReplica(t *testing.T, p pair, flags []string, optOut, value string) {
	_, replica := p.roles()
	replica.do("config", "set", "maxmemory-policy", "allkeys-lru")
	settings := testkit.Must(app.ParseSettings(append(flags, "--listen", "127.0.0.1:0", "--api-key", testkit.AdminKey, "--encryption-key", testkit.EncryptionKey)...))(t)
	node, err := app.Start(t.Context(), settings, slog.New(slog.DiscardHandler))
	if err == nil {
		node.Close()
		t.Fatal("the node started")
	}
	if !strings.Contains(err.Error(), "the replica at "+replica.Addr) || !strings.Contains(err.Error(), "set maxmemory-policy to noeviction") {
		t.Fatalf("got %v", err)
	}

	replica.do("config", "set", optOut, value)
	testkit.Start(t, flags...).Publish("acme", "note", "1")
}
