package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// BenchmarkHostileTenants times a quiet tenant's events, from publish to arrival, while
// other tenants do their worst to a node that has 1 GiB of memory and 1,024 files.
//
//	go test ./internal/e2e -run '^$' -bench Hostile -benchtime 2000x
func BenchmarkHostileTenants(b *testing.B) {
	capped := exec.Command("sh", "-c", `ulimit -n 1024 && ulimit -d 1048576 && exec "$0" "$@"`, testkit.Binary(b))
	h := &hostility{B: b, pombo: testkit.StartCommand(b, capped, "--log-level", "warn")}
	arrivals := make(chan time.Time, 1)
	quiet := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrivals <- time.Now() }))
	defer quiet.Close()
	h.pombo.Subscribe("quiet", quiet.URL)
	send := func(data string) time.Duration {
		started := time.Now()
		h.pombo.Publish("quiet", "note", data) // a refusal ends the benchmark
		return (<-arrivals).Sub(started)
	}
	send("1")

	defer h.start()()
	var took []time.Duration
	for pace := time.Tick(20 * time.Millisecond); b.Loop(); <-pace {
		size := 1000
		if len(took)%100 == 99 {
			size = 200_000
		}
		took = append(took, send(`"`+strings.Repeat("x", size)+`"`))
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[len(took)/2].Microseconds())/1000, "p50-ms")
	b.ReportMetric(float64(took[len(took)*99/100].Microseconds())/1000, "p99-ms")
	b.ReportMetric(float64(h.pombo.Process.PeakMemory()>>20), "peak-MB")
	b.ReportMetric(float64(h.answered.Load()), "hostile-calls")
}

type hostility struct {
	*testing.B
	pombo    *testkit.Service
	running  sync.WaitGroup
	answered atomic.Int64
}

func (h *hostility) start() (stop func()) {
	ctx, cancel := context.WithCancel(h.Context())
	h.hangEndpoints(60, 17)
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, strings.Repeat("x", 4096), http.StatusBadRequest)
	}))
	h.Cleanup(sink.Close)

	for i := range 100 {
		filter := []string{`data.items.all(a, data.items.all(b, a + b >= 0))`, `data.items.all(i, data == data)`}[i%2]
		h.pombo.Subscribe("filters", sink.URL, `"filter":"`+filter+`"`)
	}
	h.repeat(ctx, 8, "filters", "heavy", `{"items":[1`+strings.Repeat(",1", 5000)+`]}`)

	h.pombo.Subscribe("large", sink.URL, `"filter":"data.exists(item, has(item.gift))"`)
	h.pombo.Call("PUT", "/v1/event-types/list", `{"schema":{"items":{"type":"object"}}}`).Want(200)
	h.repeat(ctx, 60, "large", "list", `[{}`+strings.Repeat(",{}", 349_000)+`]`)

	h.pombo.Call("PUT", "/v1/event-types/tree", `{"schema":{"anyOf":[{"items":{"$ref":"#"},"maxItems":0},{"items":{"$ref":"#"},"type":"array"}]}}`).Want(200)
	h.repeat(ctx, 4, "schemas", "tree", strings.Repeat("[", 100)+"1"+strings.Repeat("]", 100))

	for range 6 {
		h.running.Go(func() { h.stallUploads(ctx) })
	}
	return func() {
		cancel()
		h.running.Wait()
	}
}

// hangEndpoints gives each subscription a backlog for an endpoint that never answers.
func (h *hostility) hangEndpoints(tenants, each int) {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(h)
	h.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	for tenant := range tenants {
		name := "hanging" + strconv.Itoa(tenant)
		for range each {
			h.pombo.Subscribe(name, "http://"+listener.Addr().String())
		}
		testkit.Must(h.pombo.Tenant(name).PublishBatch(h.Context(), slices.Repeat([]client.Event{{Type: "note", Data: []byte("1")}}, 50)))(h)
	}
}

// repeat publishes an event over and over from some callers, whatever the answers.
func (h *hostility) repeat(ctx context.Context, callers int, tenant, eventType, data string) {
	body := `{"type":"` + eventType + `","data":` + data + `}`
	transport := &http.Transport{MaxIdleConnsPerHost: callers}
	for range callers {
		h.running.Go(func() {
			for ctx.Err() == nil {
				request, _ := http.NewRequestWithContext(ctx, http.MethodPost, h.pombo.URL+"/v1/tenants/"+tenant+"/events", strings.NewReader(body))
				request.Header.Set("Authorization", "Bearer "+testkit.AdminKey)
				if response, err := transport.RoundTrip(request); err == nil {
					_, _ = io.Copy(io.Discard, response.Body)
					response.Body.Close()
					h.answered.Add(1)
				}
			}
		})
	}
}

// stallUploads announces a large batch and sends none of it, again each time that it is cut off.
func (h *hostility) stallUploads(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := net.Dial("tcp", strings.TrimPrefix(h.pombo.URL, "http://"))
		if err != nil {
			return
		}
		stop := context.AfterFunc(ctx, func() { conn.Close() })
		fmt.Fprintf(conn, "POST /v1/tenants/stalling/events/batch HTTP/1.1\r\nHost: pombo\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", testkit.AdminKey, 16<<20)
		_, _ = conn.Read(make([]byte, 1))
		stop()
		conn.Close()
	}
}
