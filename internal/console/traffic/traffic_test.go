package traffic_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/console/traffic"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/internal/testservers"
)

func newNode(t *testing.T, addr string) *traffic.Recorder {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { _ = client.Close() })
	return &traffic.Recorder{Redis: client, Metrics: telemetry.NewMetrics()}
}

func sample(t *testing.T, node *traffic.Recorder, at time.Time) {
	if err := node.Sample(t.Context(), at); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, node *traffic.Recorder, window traffic.Window, now time.Time) []traffic.Slot {
	slots, err := traffic.Read(t.Context(), node.Redis, window, now)
	if err != nil {
		t.Fatal(err)
	}
	return slots
}

func TestEveryWindowSumsAllNodes(t *testing.T) {
	addr, start := testservers.Redis(t).Addr, time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	fast, slow := newNode(t, addr), newNode(t, addr)
	for _, at := range []time.Time{start, start.Add(5 * time.Second)} {
		fast.Metrics.Accepted(10)
		for range 9 {
			fast.Metrics.Attempted("succeeded")
			fast.Metrics.AttemptTook(7 * time.Millisecond)
		}
		slow.Metrics.Attempted("retry")
		slow.Metrics.Attempted("postponed")
		slow.Metrics.AttemptTook(2 * time.Second)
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
		if !(0.005 < median && median < 0.01 && 1 < p95 && p95 < 2.5) || !math.IsNaN(sum.FirstAttempt.Quantile(0.5)) {
			t.Errorf("%s: the median is %g and p95 is %g", window.Name, median, p95)
		}
		if later := traffic.Sum(read(t, fast, window, start.Add(window.Length+time.Minute))); later.Accepted != 0 {
			t.Errorf("%s: still holds %d events", window.Name, later.Accepted)
		}
	}
}

func TestSamplesExpireAndAnIdleNodeWritesNone(t *testing.T) {
	node := newNode(t, testservers.Redis(t).Addr)
	node.Metrics.Accepted(1)
	sample(t, node, time.Now())
	keys := node.Redis.Keys(t.Context(), "*").Val()
	for _, key := range keys {
		if node.Redis.TTL(t.Context(), key).Val() <= 0 {
			t.Errorf("%s never expires", key)
		}
	}
	if len(keys) != len(traffic.Windows) {
		t.Errorf("the keys are %v", keys)
	}

	_ = node.Redis.Close() // so that any command would fail
	sample(t, node, time.Now())
}

func TestANodeThatStopsAddsItsLastSample(t *testing.T) {
	node := newNode(t, testservers.Redis(t).Addr)
	ctx, stop := context.WithCancel(t.Context())
	node.Metrics.Accepted(3)
	stop()
	node.Run(ctx)
	if sum := traffic.Sum(read(t, node, traffic.Windows[0], time.Now().Add(time.Minute))); sum.Accepted != 3 {
		t.Errorf("got %d events, want 3", sum.Accepted)
	}
}
