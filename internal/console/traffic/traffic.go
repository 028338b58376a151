// Package traffic keeps the recent past of every node's metrics, summed, for the
// console's charts. Each node adds what it has counted since its last sample to
// one Redis hash per slot of time, which expires.
package traffic

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/telemetry"
)

const (
	interval = 5 * time.Second // between a node's samples
	settling = time.Second     // for every node's sample to arrive
)

// Window is a stretch of time up to now, in slots of Step.
type Window struct {
	Name         string
	Length, Step time.Duration
}

// Windows are those that are kept.
var Windows = []Window{
	{"5 minutes", 5 * time.Minute, interval},
	{"1 hour", time.Hour, time.Minute},
	{"24 hours", 24 * time.Hour, 20 * time.Minute},
}

func (w Window) key(start time.Time) string {
	return fmt.Sprintf("pombo:{traffic}:%.0f:%d", w.Step.Seconds(), start.Unix())
}

// Slot is what all nodes counted in a stretch of time.
type Slot struct {
	Start  time.Time
	Length time.Duration // under a step while the slot is still filling
	telemetry.Totals
}

// Read returns the window's slots, oldest first.
func Read(ctx context.Context, client redis.UniversalClient, window Window, now time.Time) ([]Slot, error) {
	end := now.Add(-settling).Truncate(interval)
	slots := make([]Slot, window.Length/window.Step)
	hashes := make([]*redis.MapStringStringCmd, len(slots))
	start, pipe := end.Add(-interval).Truncate(window.Step), client.Pipeline()
	for i := len(slots) - 1; i >= 0; i, start = i-1, start.Add(-window.Step) {
		slots[i] = Slot{Start: start, Length: min(window.Step, end.Sub(start))}
		hashes[i] = pipe.HGetAll(ctx, window.key(start))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, problem.Unavailable("the store", err)
	}
	for i, hash := range hashes {
		for field, count := range counts(&slots[i].Totals) {
			*count, _ = strconv.ParseInt(hash.Val()[strconv.Itoa(field)], 10, 64) // an absent field is zero
		}
	}
	return slots, nil
}

// Sum adds slots up.
func Sum(slots []Slot) (sum Slot) {
	totals := counts(&sum.Totals)
	for _, slot := range slots {
		sum.Length += slot.Length
		for field, count := range counts(&slot.Totals) {
			*totals[field] += *count
		}
	}
	return sum
}

// counts lists every number of t. A number's index is its field in a hash.
func counts(t *telemetry.Totals) []*int64 {
	all := []*int64{&t.Accepted, &t.Succeeded, &t.Failed}
	for i := range t.FirstAttempt {
		all = append(all, &t.FirstAttempt[i], &t.AttemptTime[i])
	}
	return all
}
