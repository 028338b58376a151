package traffic_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/console/traffic"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func newNode(t *testing.T, location string) *traffic.Recorder {
	return &traffic.Recorder{DB: testkit.OpenStore(t, location, store.Config{}).DB(), Metrics: telemetry.NewMetrics()}
}

func sample(t *testing.T, node *traffic.Recorder, at time.Time) {
	if err := node.Sample(t.Context(), at); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, node *traffic.Recorder, window traffic.Window, now time.Time) []traffic.Slot {
	slots, err := traffic.Read(t.Context(), node.DB, window, now)
	if err != nil {
		t.Fatal(err)
	}
	return slots
}

func TestEveryWindowSumsAllNodes(t *testing.T) { testservers.OnBothDatabases(t, sumsAllNodes) }

func sumsAllNodes(t *testing.T, location string) {
	fast, slow, start := newNode(t, location), newNode(t, location), time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	for _, at := range []time.Time{start, start.Add(5 * time.Second)} {
		fast.Metrics.Tally.Accepted("acme", 10)
		for range 9 {
			fast.Metrics.Tally.Attempted("acme", true, 7*time.Millisecond)
		}
		slow.Metrics.Tally.Attempted("acme", false, 15002*time.Millisecond) // the default timeout
		slow.Metrics.Tally.Accepted("_pombo", 1)
		slow.Metrics.Tally.Attempted("_pombo", true, time.Second)
		sample(t, fast, at)
		sample(t, slow, at)
	}

	for _, window := range traffic.Windows {
		slots := read(t, fast, window, start.Add(12*time.Second))
		sum, last := traffic.Sum(slots), slots[len(slots)-1]
		if sum.Accepted != 20 || sum.Succeeded != 18 || sum.Failed != 2 {
			t.Errorf("%s: the sum is %+v", window.Name, sum)
		}
		if rate := float64(last.Accepted) / last.Length.Seconds(); rate != 2 {
			t.Errorf("%s: the last slot has %g events a second, want 2", window.Name, rate)
		}
		median, p95 := sum.AttemptTime.Quantile(0.5), sum.AttemptTime.Quantile(0.95)
		if !(0.00665 < median && median < 0.00735 && p95 == 15) || !math.IsNaN(sum.FirstAttempt.Quantile(0.5)) {
			t.Errorf("%s: the median is %g and p95 is %g", window.Name, median, p95)
		}
		if later := traffic.Sum(read(t, fast, window, start.Add(window.Length+time.Minute))); later.Accepted != 0 {
			t.Errorf("%s: still holds %d events", window.Name, later.Accepted)
		}
	}
}

func TestOldSlotsAreDeletedAndAnIdleNodeWritesNothing(t *testing.T) {
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		node := newNode(t, location)
		for _, at := range []time.Time{time.Now(), time.Now().Add(25 * time.Hour)} {
			node.Metrics.Tally.Accepted("acme", 1)
			sample(t, node, at)
			if rows := testkit.Count(t, node.DB, "pombo_traffic"); rows != len(traffic.Windows) {
				t.Errorf("there are %d rows, want one for each window", rows)
			}
		}
		testkit.Exec(t, node.DB, "DROP TABLE pombo_traffic") // so that any write would fail
		sample(t, node, time.Now())
	})
}

func TestANodeThatStopsAddsItsLastSample(t *testing.T) {
	node := newNode(t, t.TempDir()+"/pombo.db")
	ctx, stop := context.WithCancel(t.Context())
	node.Metrics.Tally.Accepted("acme", 3)
	stop()
	node.Run(ctx)
	if sum := traffic.Sum(read(t, node, traffic.Windows[0], time.Now().Add(time.Minute))); sum.Accepted != 3 {
		t.Errorf("got %d events, want 3", sum.Accepted)
	}
}
