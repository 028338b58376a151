package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// BenchmarkBulk times what touches all of a tenant's events, through the binary,
// at two sizes. The time for one event should not grow with their number.
//
//	go test ./internal/e2e -run '^$' -bench Bulk -benchtime 1x
func BenchmarkBulk(b *testing.B) {
	for name, newDatabase := range map[string]func(testing.TB) string{
		"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "pombo.db") },
		"postgres": func(t testing.TB) string { return testservers.StartPostgres(t, "-c", "fsync=on").URL },
	} {
		for _, events := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", name, events), func(b *testing.B) {
				for b.Loop() {
					(&bulk{B: b, dir: b.TempDir(), events: events, database: newDatabase(b), restored: newDatabase(b)}).run()
				}
			})
		}
	}
}

type bulk struct {
	*testing.B
	dir                string
	database, restored string
	events             int
	pombo              *testkit.Service
}

func (b *bulk) run() {
	b.writeEvents()
	b.start()
	b.timed("publish", func() { b.command("publish", "--tenant", "acme", "--type", "plain", "events.jsonl") })
	b.pombo.Call("PUT", "/v1/event-types/checked", `{"schema":{"type":"object","required":["lines"],"properties":{"lines":{"items":
		{"type":"object","required":["sku"],"properties":{"sku":{"type":"string"},"cents":{"type":"integer"}}}}}}}`).Want(http.StatusOK)
	b.timed("feed", b.readFeed)
	b.timed("replay", b.replay)
	b.timed("export", func() { b.command("export", "backup", "--database", b.database) })
	b.timed("import", func() { b.command("import", "backup", "--data-dir", "restored", "--database", b.restored) })
	b.timed("doctor", func() { b.command("doctor", "--database", b.database) })
	b.pombo.Process.Stop(syscall.SIGTERM)
	b.timed("restart", b.start)
	b.timed("erase", b.erase)
	b.timed("schema", func() { b.command("publish", "--tenant", "acme", "--type", "checked", "events.jsonl") })
	b.pombo.Process.Stop(syscall.SIGTERM)
}

func (b *bulk) timed(name string, work func()) {
	began := time.Now()
	work()
	b.ReportMetric(float64(time.Since(began).Microseconds())/float64(b.events), name+"-µs/event")
}

// writeEvents makes about 1 KiB for each.
func (b *bulk) writeEvents() {
	var file bytes.Buffer
	for range b.events {
		lines := make([]string, 13)
		for i := range lines {
			lines[i] = fmt.Sprintf(`{"sku":%q,"name":"an item","quantity":%d,"cents":%d}`, rand.Text()[:16], i, file.Len()%1e6)
		}
		fmt.Fprintf(&file, `{"lines":[%s]}`+"\n", strings.Join(lines, ","))
	}
	if err := os.WriteFile(filepath.Join(b.dir, "events.jsonl"), file.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
}

func (b *bulk) start() {
	b.pombo = testkit.StartBinary(b, "--data-dir", filepath.Join(b.dir, "pombo-data"), "--database", b.database)
}

func (b *bulk) command(args ...string) {
	command := exec.Command(testkit.Binary(b), args...)
	command.Dir, command.Env = b.dir, append(os.Environ(), "POMBO_API_KEY="+testkit.AdminKey, "POMBO_ENCRYPTION_KEY="+testkit.EncryptionKey)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("pombo %s: %v\n%s", args[0], err, output)
	}
}

func (b *bulk) readFeed() {
	query := client.FeedQuery{PageSize: 1000}
	for read := 0; read < b.events; {
		page := testkit.Must(b.pombo.Tenant("acme").Feed(b.Context(), query))(b)
		if len(page.Events) == 0 {
			b.Fatalf("the feed ended after %d events", read)
		}
		read, query.Cursor = read+len(page.Events), page.NextCursor
	}
}

func (b *bulk) replay() {
	var received atomic.Int64
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer endpoint.Close()
	b.pombo.Subscribe("acme", endpoint.URL, `"id":"late"`)
	b.pombo.Call("POST", "/v1/tenants/acme/subscriptions/late/replay", `{"since":"2020-01-01T00:00:00Z"}`).Want(http.StatusAccepted)
	b.await(func() bool { return received.Load() >= int64(b.events) })
}

func (b *bulk) erase() {
	acme := b.pombo.Tenant("acme")
	testkit.Must(acme.Erase(b.Context()))(b)
	b.await(func() bool { return !testkit.Must(acme.Summary(b.Context()))(b).Erasing })
}

// await has no limit, since these take longer than a test's patience.
func (*bulk) await(fact func() bool) {
	for !fact() {
		time.Sleep(10 * time.Millisecond)
	}
}
