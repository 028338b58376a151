// Package traffic keeps the recent past of every node's metrics, summed, for the
// console's charts. Each node adds what it has counted since its last sample to
// the rows of the present slot of time.
package traffic

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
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

// Slot is what all nodes counted in a stretch of time.
type Slot struct {
	Start  time.Time
	Length time.Duration // under a step while the slot is still filling
	telemetry.Totals
}

// Read returns the window's slots, oldest first.
func Read(ctx context.Context, db *sqldb.DB, window Window, now time.Time) ([]Slot, error) {
	end := now.Add(-settling).Truncate(interval)
	slots := make([]Slot, window.Length/window.Step)
	byStart, start := map[int64][]*int64{}, end.Add(-interval).Truncate(window.Step)
	for i := len(slots) - 1; i >= 0; i, start = i-1, start.Add(-window.Step) {
		slots[i] = Slot{Start: start, Length: min(window.Step, end.Sub(start))}
		byStart[start.UnixMicro()] = counts(&slots[i].Totals)
	}
	return slots, db.Read(ctx, func(tx *sqldb.Tx) error {
		for row := range tx.Query("SELECT start, field, count FROM pombo_traffic WHERE step = $1", window.Step/time.Second) {
			var start, count int64
			var field int
			if row.Scan(&start, &field, &count) && field < len(byStart[start]) {
				*byStart[start][field] = count
			}
		}
		return nil
	})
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

// counts lists every number of t. A number's index is its field in pombo_traffic.
func counts(t *telemetry.Totals) []*int64 {
	all := []*int64{&t.Accepted, &t.Succeeded, &t.Failed}
	for i := range t.FirstAttempt {
		all = append(all, &t.FirstAttempt[i], &t.AttemptTime[i])
	}
	return all
}
