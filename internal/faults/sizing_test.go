package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

const sizingEvents, sizingBatch = 10_000, 250

// BenchmarkSizing reports the bytes of one event, with one delivery, wherever it is kept.
func BenchmarkSizing(b *testing.B) {
	for _, size := range []int{256, 1024, 8192} {
		b.Run(fmt.Sprint("data=", size), func(b *testing.B) {
			measureEvents(b, size, "sqlite", filepath.Join(b.TempDir(), "archive.db"))
			measureEvents(b, size, "postgres", testservers.Postgres(b))
			b.ReportMetric(0, "ns/op")
		})
	}
}

func measureEvents(b *testing.B, size int, archiveName, archive string) {
	server := newServer(b)
	// Each step has a node of its own, so that no connection's buffers are counted.
	step := func(work func(*testkit.Service), flags ...string) (redisBytes float64) {
		node := testkit.Start(b, append(flags, "--redis", server.URL, "--archive", archive, "--log-level", "warn")...)
		work(node)
		node.App.Close()
		return testkit.Must(strconv.ParseFloat(server.client.InfoMap(b.Context(), "memory").Item("Memory", "used_memory"), 64))(b)
	}

	var subscription string
	empty := step(func(node *testkit.Service) {
		subscription = node.Subscribe("acme", testkit.NewReceiver(b).URL, `"paused":true`).ID
	})
	pending := step(func(node *testkit.Service) {
		for range sizingEvents / sizingBatch {
			node.Call("POST", "/v1/tenants/acme/events/batch", recordEvents(size)).Want(http.StatusAccepted)
		}
	})
	finished := step(func(node *testkit.Service) {
		testkit.Must(node.Tenant("acme").Resume(b.Context(), subscription))(b)
		node.AwaitIdle("acme")
	})
	step(func(node *testkit.Service) {
		testkit.Eventually(b, "every event to move", func() bool { return node.Metrics()["pombo_archive_events"] == sizingEvents })
		b.ReportMetric(node.Metrics()["pombo_archive_bytes"]/sizingEvents, archiveName+"-B/event")
	}, "--archive-after", "1s")
	b.ReportMetric((pending-empty)/sizingEvents, "pending-B/event")
	b.ReportMetric((finished-empty)/sizingEvents, "finished-B/event")
}

// recordEvents makes a batch whose data are objects with the same names and random values.
func recordEvents(size int) string {
	const memberBytes = len(`"field_0001":"0123456789abcdef",`)
	events, members := make([]string, sizingBatch), make([]string, size/memberBytes)
	for i := range events {
		for j := range members {
			members[j] = fmt.Sprintf(`"field_%04d":"%016x"`, j, rand.Uint64())
		}
		events[i] = `{"type":"invoice.paid","data":{` + strings.Join(members, ",") + `}}`
	}
	return `{"events":[` + strings.Join(events, ",") + `]}`
}
