package faults

import (
	"crypto/rand"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

var backlogSize = flag.String("backlog", "", "run the backlog test with this much data, such as 5GB")

const (
	deadTenants    = 10
	backlogBatch   = 100
	backlogPayload = 4000 // bytes of random text, so that the database must hold nearly all of them
	healthyEvents  = 1000
	healthyEvery   = 10 * time.Millisecond

	mostMemory     = 400e6
	slowestP99     = 25 * time.Millisecond
	slowestRestart = 5 * time.Second
)

func TestBacklog(t *testing.T) {
	if *backlogSize == "" {
		t.Skip("scripts/faults --backlog runs it")
	}
	batches := int(testkit.Must(humanize.ParseBytes(*backlogSize))(t)) / backlogPayload / backlogBatch
	t.Run("sqlite", func(t *testing.T) { testBacklog(t, "", batches) })
	t.Run("postgres", func(t *testing.T) { testBacklog(t, testservers.StartPostgres(t, "-c", "fsync=on").URL, batches) })
}

func testBacklog(t *testing.T, database string, batches int) {
	flags := []string{"--data-dir", t.TempDir(), "--database", database, "--max-memory", "64MiB", "--log-level", "warn",
		"--retry-schedule", "10s,10s,10s,10s,10s,10s,10s,10s,10s,10s"}
	node, healthy, dead := testkit.StartBinary(t, flags...), testkit.NewReceiver(t), &deadEndpoint{}
	endpoint := httptest.NewServer(dead)
	t.Cleanup(endpoint.Close)
	node.Subscribe("healthy", healthy.URL)
	var subscriptions []string
	for i := range deadTenants {
		subscriptions = append(subscriptions, node.Subscribe(deadTenant(i), endpoint.URL).ID)
	}

	started, total := time.Now(), batches*backlogBatch
	for i := range batches {
		node.Call("POST", "/v1/tenants/"+deadTenant(i)+"/events/batch", backlogEvents()).Want(http.StatusAccepted)
	}
	t.Logf("%d deliveries, %s of data, were accepted in %.0fs", total, *backlogSize, time.Since(started).Seconds())
	within(t, "a healthy tenant's p99", healthyP99(t, node, healthy), slowestP99)

	peak, arrived := peakMemory(t, node), len(healthy.Requests())
	node.AwaitIdle("healthy")
	node.Process.Kill()
	started = time.Now()
	node = testkit.StartBinary(t, flags...)
	node.Publish("healthy", "note", "1")
	within(t, "from a restart to a delivery", healthy.Await(arrived + 1)[arrived].At.Sub(started), slowestRestart)

	started = time.Now()
	dead.mended.Store(true)
	for i, id := range subscriptions { // or else each would wait for its breaker's next probe
		testkit.Must(node.Tenant(deadTenant(i)).Resume(t.Context(), id))(t)
	}
	t.Logf("a healthy tenant's p99 as the backlog starts to drain: %v", healthyP99(t, node, healthy))
	testkit.AwaitNoneLeft(t, "the backlog to drain", func() int { return total - int(dead.distinct.Load()) })
	t.Logf("all of it arrived in %.0fs", time.Since(started).Seconds())
	for i := range deadTenants {
		node.AwaitIdle(deadTenant(i))
	}

	peak = max(peak, peakMemory(t, node))
	if t.Logf("pombo's peak memory: %s", humanize.Bytes(peak)); peak > mostMemory {
		t.Errorf("that is more than %s", humanize.Bytes(mostMemory))
	}
	check(t, doctor.Invariant(t.Context(), openStores(t, append(flags, "--encryption-key", testkit.EncryptionKey)...).Store))
}

func deadTenant(i int) string { return fmt.Sprint("dead", i%deadTenants) }

// A deadEndpoint answers 503 until it is mended, and then counts the events that arrive.
type deadEndpoint struct {
	mended   atomic.Bool
	arrived  sync.Map
	distinct atomic.Int64
}

func (d *deadEndpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if size, _ := io.Copy(io.Discard, r.Body); size < backlogPayload || !d.mended.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
	} else if _, again := d.arrived.LoadOrStore(r.Header.Get("Webhook-Id"), nil); !again {
		d.distinct.Add(1)
	}
}

func backlogEvents() string {
	events, random := make([]string, backlogBatch), make([]byte, base64.StdEncoding.DecodedLen(backlogPayload))
	for i := range events {
		rand.Read(random)
		events[i] = `{"type":"bulk","data":"` + base64.StdEncoding.EncodeToString(random) + `"}`
	}
	return `{"events":[` + strings.Join(events, ",") + `]}`
}

// healthyP99 measures from the start of a publish to its arrival.
func healthyP99(t *testing.T, node *testkit.Service, healthy *testkit.Receiver) time.Duration {
	before, published, tick := len(healthy.Requests()), map[string]time.Time{}, time.Tick(healthyEvery)
	for range healthyEvents {
		<-tick
		started := time.Now()
		published[node.Publish("healthy", "note", "1")] = started
	}
	var latencies []time.Duration
	for _, request := range healthy.Await(before + healthyEvents)[before:] {
		if started, ok := published[request.EventID]; ok {
			latencies = append(latencies, request.At.Sub(started))
		} else {
			t.Errorf("%s arrived again", request.EventID)
		}
	}
	slices.Sort(latencies)
	return latencies[len(latencies)*99/100]
}

func peakMemory(t *testing.T, node *testkit.Service) uint64 {
	status := testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", node.Process.Pid())))(t)
	return testkit.Must(strconv.ParseUint(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]), 10, 64))(t) << 10
}

func within(t *testing.T, what string, took, limit time.Duration) {
	t.Helper()
	if t.Logf("%s: %v", what, took); took > limit {
		t.Errorf("that is more than %v", limit)
	}
}
