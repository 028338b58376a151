package faults

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAnInterruptedLastAttemptIsMadeAgainInTime(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	flags := []string{"--data-dir", t.TempDir(), "--timeout", timeout.String()}
	node, receiver := testkit.StartBinary(t, flags...), testkit.NewReceiver(t)
	receiver.Handle(func(_ http.ResponseWriter, r testkit.Request) { <-r.Context().Done() })
	node.Subscribe("acme", receiver.URL, `"retry_schedule":[]`)
	id := node.Publish("acme", "note", "1")
	receiver.Await(1)
	node.Process.Kill() // and with it its Redis
	receiver.Answer(http.StatusOK)

	next := testkit.StartBinary(t, flags...)
	restarted := time.Now()
	after := receiver.Await(2)[1].At.Sub(restarted)
	if t.Logf("made again %v after the restart", after); after > timeout+10*time.Second {
		t.Error("that is more than the timeout and 10s")
	}
	if d := next.AwaitStatus("acme", id, client.Succeeded); d.AttemptCount != 1 {
		t.Errorf("%d attempts are on record, want 1", d.AttemptCount)
	}
}

func TestSIGTERMWaitsForAttemptsInFlight(t *testing.T) {
	t.Parallel()
	dir, answer := t.TempDir(), make(chan struct{})
	node, receiver := testkit.StartBinary(t, "--data-dir", dir), testkit.NewReceiver(t)
	receiver.Handle(func(_ http.ResponseWriter, r testkit.Request) {
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	})
	node.Subscribe("acme", receiver.URL)
	const events = 50
	for range events {
		node.Publish("acme", "note", "1")
	}
	receiver.Await(1)
	signal(t, node.Process.Pid(), syscall.SIGTERM)
	testkit.Eventually(t, "the node to be stopping", func() bool { return strings.Contains(node.Log(), "stopping") })
	close(answer)
	if code := node.Process.Stop(0); code != 0 {
		t.Errorf("it exited with %d", code)
	}

	testkit.StartBinary(t, "--data-dir", dir).AwaitIdle("acme")
	if got := len(receiver.Requests()); got != events {
		t.Errorf("%d events made %d requests", events, got)
	}
}

func TestNo202WithoutEnoughReplicas(t *testing.T) {
	t.Parallel()
	master, replica := newServer(t), newServer(t)
	node := testkit.Start(t, "--redis", master.URL, "--min-replicas", "1")
	const event = `{"id":"first","type":"note","data":1}`
	for range 2 { // a repeat must wait too
		node.Call("POST", "/v1/tenants/acme/events", event).Want(http.StatusServiceUnavailable, "--min-replicas")
	}

	replica.do("replicaof", "127.0.0.1", master.port())
	pair{master, replica}.roles()
	testkit.Eventually(t, "the repeat to be confirmed", func() bool {
		return node.Call("POST", "/v1/tenants/acme/events", event).Status == http.StatusOK
	})
	node.Publish("acme", "note", "2")
	if got := replica.client.ZCard(t.Context(), "pombo:{pombo-0}:acme/events").Val(); got != 2 {
		t.Errorf("the replica has %d events, want 2", got)
	}
}

func TestAnExportOfOneRedisImportsIntoACluster(t *testing.T) {
	t.Parallel()
	dir, receiver := t.TempDir(), testkit.NewReceiver(t)
	source := testkit.Start(t, "--data-dir", dir, "--archive-after", "1s")
	waiting := map[string]client.Subscription{}
	for tenant := range strings.FieldsSeq("a b c d e f g h i j k l") {
		source.Publish(tenant, "note", `"before"`, `"id":"finished"`)
		waiting[tenant] = source.Subscribe(tenant, receiver.URL, `"paused":true`)
		source.Publish(tenant, "note", `"after"`, `"id":"pending"`)
	}
	testkit.Eventually(t, "events to move", func() bool { return source.Metrics()["pombo_archive_events"] > 0 })
	file := filepath.Join(t.TempDir(), "backup")
	command(t, testkit.Binary(t), "export", file, "--data-dir", dir)

	c := newCluster(t)
	flags := slices.Concat(c.flags, []string{"--archive", filepath.Join(t.TempDir(), "archive.db"), "--encryption-key", testkit.EncryptionKey})
	command(t, testkit.Binary(t), append([]string{"import", file}, flags...)...)
	target := testkit.StartBinary(t, flags...)
	for tenant, sub := range waiting {
		target.Call("GET", "/v1/tenants/"+tenant+"/events", "").Want(http.StatusOK, source.Call("GET", "/v1/tenants/"+tenant+"/events", "").Body)
		testkit.Must(target.Tenant(tenant).Resume(t.Context(), sub.ID))(t)
		target.AwaitStatus(tenant, "pending", client.Succeeded)
	}
	for _, p := range c.pairs {
		if master, _ := p.roles(); len(master.client.Keys(t.Context(), "pombo:*/events").Val()) == 0 {
			t.Errorf("%s holds no tenant", master.Addr)
		}
	}
	command(t, testkit.Binary(t), append([]string{"doctor"}, flags...)...)
}
