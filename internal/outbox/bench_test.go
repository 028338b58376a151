package outbox_test

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testkit"
)

// BenchmarkRows empties an outbox of 50,000 rows of 1 KiB, none of which has a subscriber.
func BenchmarkRows(b *testing.B) {
	const rows = 50_000
	for _, tenants := range []int{1, 100} {
		b.Run(fmt.Sprint(tenants, " tenants"), func(b *testing.B) {
			app, _, _ := start(b)
			var spent time.Duration
			for b.Loop() {
				app.exec(`INSERT INTO pombo_outbox (tenant, type, data) SELECT 't' || n % $1, 'note', to_json(repeat(md5(n::text), 32))
					FROM generate_series(1, $2::int) AS n`, tenants, rows)
				committed := time.Now()
				app.awaitRows("position = (SELECT max(position) FROM pombo_outbox)", 0)
				spent += time.Since(committed)
			}
			b.ReportMetric(float64(rows*b.N)/spent.Seconds(), "rows/s")
		})
	}
}

// BenchmarkLatency measures from a row's commit to its arrival, at 200 rows a second.
func BenchmarkLatency(b *testing.B) {
	const rows = 2000
	for _, dead := range []int{0, 100_000} {
		b.Run(fmt.Sprint(dead, " dead rows"), func(b *testing.B) {
			app, node, _ := start(b, "--log-level", "warn")
			testkit.Must(app.begin().Exec(b.Context(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1"))(b)
			app.insert("nobody", 1, dead)
			app.awaitRows("position = (SELECT max(position) FROM pombo_outbox)", 0)
			receiver := testkit.NewReceiver(b)
			node.Subscribe("timed", receiver.URL, `"body":"raw"`)
			var committed []time.Time
			for tick := time.Tick(time.Second / 200); b.Loop(); {
				for range rows {
					<-tick
					app.insert("timed", len(committed), len(committed))
					committed = append(committed, time.Now())
				}
			}
			var waits []time.Duration
			for _, request := range receiver.Await(len(committed)) {
				waits = append(waits, request.At.Sub(committed[testkit.Must(strconv.Atoi(request.Body))(b)]))
			}
			slices.Sort(waits)
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

// BenchmarkIdle reports the share of one core that a node takes beside an empty outbox.
func BenchmarkIdle(b *testing.B) {
	start(b)
	time.Sleep(5 * time.Second) // polls are at their slowest after this long
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := cpu()
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	b.ReportMetric(100*float64(cpu()-before)/float64(b.Elapsed()), "cpu-%")
}
