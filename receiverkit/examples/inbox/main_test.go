package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
)

// program is the built example, and a database for it.
type program struct {
	binary, db string
}

func (p program) serve(t *testing.T, addr string) *testservers.Process {
	return testservers.Start(t, exec.Command(p.binary, "--listen", addr, "--db", p.db, "--secret", testkit.Secret), addr)
}

func (p program) expect(t *testing.T, succeeds bool, want string, args ...string) {
	t.Helper()
	output, err := exec.Command(p.binary, append(args, "--db", p.db)...).CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(output), want) {
		t.Errorf("%q: got %v and\n%s\nwant %q", args, err, output, want)
	}
}

func freeAddr(t *testing.T) string {
	return "127.0.0.1:" + testservers.FreePort(t)
}

func TestProgram(t *testing.T) {
	binary := testkit.Build(t, "receiverkit/examples/inbox")

	t.Run("receives and manages events", func(t *testing.T) {
		receivesAndManages(t, program{binary, testkit.SQLite(t).Location})
	})
	t.Run("explains mistakes", func(t *testing.T) {
		p := program{binary, filepath.Join(t.TempDir(), "absent.db")}
		p.expect(t, false, "give --db", "list")
		p.expect(t, false, "secret is empty", "--secret", "")
	})
	t.Run("kill -9 leaves each effect exactly once", func(t *testing.T) {
		testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
			survivesKills(t, program{binary, database.Location}, database)
		})
	})
}

func receivesAndManages(t *testing.T, p program) {
	addr := freeAddr(t)
	server := p.serve(t, addr)
	awaitLines := func(line string, n int) {
		t.Helper()
		testkit.Await(t, line, func() bool { return strings.Count(server.Output(), line+"\n") == n })
	}

	senders := map[string]receivertest.Sender{
		"pombo":    receivertest.Pombo(testkit.Secret),
		"stripe":   receivertest.Stripe(testkit.Secret),
		"standard": receivertest.Standard(testkit.Secret),
		"github":   receivertest.GitHub(testkit.Secret),
		"generic":  receivertest.HexHMAC("X-Signature", testkit.Secret),
	}
	for route, sender := range senders {
		sender.URL = "http://" + addr + "/" + route
		event := receivertest.Event{ID: "from_" + route, Data: "\"\u009b2J\""}
		got := [...]int{testkit.Send(sender.Tampered(event)), testkit.Send(sender.Signed(event)), testkit.Send(sender.Signed(event))}
		if got != [...]int{401, 200, 200} {
			t.Errorf("/%s: tampered, signed and duplicate got %v", route, got)
		}
		awaitLines("handled "+event.ID, 1)
	}
	if code := server.Stop(syscall.SIGTERM); code != 0 || strings.Count(server.Output(), "handled ") != len(senders) {
		t.Fatalf("exit code %d after\n%s", code, server.Output())
	}

	p.expect(t, true, "from_stripe", "list", "--status", "done")
	p.expect(t, true, `\u009b2J`, "show", "from_github")
	p.expect(t, false, "no such event", "reprocess", "unheard_of")
	p.expect(t, true, "queued from_pombo", "reprocess", "from_pombo")
	server = p.serve(t, addr)
	awaitLines("handled from_pombo", 1)
}

// survivesKills runs two processes on one database, and kills them in turn while both are busy.
func survivesKills(t *testing.T, p program, database testkit.Database) {
	const kills, senders, eventsBetweenKills = 10, 6, 20
	addrs := []string{freeAddr(t), freeAddr(t)}
	servers := []*testservers.Process{p.serve(t, addrs[0]), p.serve(t, addrs[1])}

	var sent atomic.Int64
	var enough atomic.Bool
	var sending sync.WaitGroup
	defer sending.Wait()
	defer enough.Store(true)
	for range senders {
		sending.Go(func() {
			for !enough.Load() {
				sendCopies(addrs, receivertest.Event{ID: fmt.Sprint("evt_", sent.Add(1))}, t.Failed)
			}
		})
	}
	for kill := range kills {
		next, victim := sent.Load()+eventsBetweenKills, servers[kill%2]
		testkit.Await(t, "the victim is busy", func() bool { return sent.Load() >= next && strings.Contains(victim.Output(), "handled") })
		victim.Kill()
		servers[kill%2] = p.serve(t, addrs[kill%2])
	}
	enough.Store(true)
	sending.Wait()

	db := database.Connect(t)
	testkit.Await(t, "the inbox is drained", func() bool {
		return testkit.Count(t, db, `SELECT count(*) FROM receiverkit_inbox WHERE status <> 'done'`) == 0
	})
	effects, distinct := testkit.Count(t, db, `SELECT count(*) FROM effects`), testkit.Count(t, db, `SELECT count(DISTINCT id) FROM effects`)
	if events := int(sent.Load()); effects != events || distinct != events {
		t.Errorf("%d events had %d effects, %d of them distinct", events, effects, distinct)
	}
	t.Logf("%d events, %d kills", sent.Load(), kills)
}

// sendCopies sends an event to each process in turn, until it has been acknowledged three times.
func sendCopies(addrs []string, event receivertest.Event, giveUp func() bool) {
	sender := receivertest.Pombo(testkit.Secret)
	for i, acknowledged := 0, 0; acknowledged < 3 && !giveUp(); i++ {
		sender.URL = "http://" + addrs[i%len(addrs)] + "/pombo"
		if testkit.Send(sender.Signed(event)) == http.StatusOK {
			acknowledged++
		}
	}
}
