// Package work bounds computation whose cost a user controls: filters,
// transforms and schema checks. A Meter stops it when its budget is spent or its
// caller has gone, and makes it share a part of the machine once it turns heavy.
package work

import (
	"context"
	"errors"
	"time"
)

// Work is counted in units of roughly a nanosecond. It is counted and never
// timed, so that the same input passes or fails on every machine and every try.
const (
	Microsecond = 1000
	Millisecond = 1000 * Microsecond

	freePerMeter = 250 * Microsecond // what all of a meter's runs may do without a slot
	freePerRun   = 5 * Microsecond   // what a run may still do once that is used up
	checkEvery   = 50 * Microsecond
	freeMemory   = 1 << 20
)

// The errors of a run that went past its Budget.
var (
	ErrWork   = errors.New("it takes more work than its budget allows")
	ErrMemory = errors.New("it takes more memory than its budget allows")
)

// Budget is what one run may use.
type Budget struct {
	Work   int64 // in units
	Memory int64 // in bytes held at once
}

// Meter counts the work done for one event. Its zero value is ready, and it is
// not safe for concurrent use. Its other methods may be called only inside Run.
type Meter struct {
	ctx       context.Context
	left      Budget
	held      int64
	done      int64 // by all runs
	nextCheck int64
	turn      turn
}

// stop carries the reason for ending a run up to Run. A panic spares every
// step of an evaluator from checking for it, and no expression can swallow it.
type stop struct{ err error }

// Run calls compute, and returns the reason if it had to be stopped: ErrWork,
// ErrMemory or the context's error.
func (m *Meter) Run(ctx context.Context, tenant string, budget Budget, compute func()) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.ctx, m.left, m.held, m.turn = ctx, budget, 0, turn{tenant: tenant}
	m.nextCheck = max(freePerMeter, m.done+freePerRun)
	defer func() {
		m.turn.end()
		switch reason := recover().(type) {
		case nil:
		case stop:
			err = reason.err
		default:
			panic(reason)
		}
	}()
	compute()
	return nil
}

// Stop ends the run with err.
func (m *Meter) Stop(err error) { panic(stop{err}) }

// Spend takes work from the budget. Call it before the work, since it may wait for a slot.
func (m *Meter) Spend(units int64) {
	m.left.Work -= units
	m.done += units
	if m.left.Work < 0 || m.done > m.nextCheck {
		m.check()
	}
}

// Pace is Spend for work that the budget does not pay for. What runs share, such
// as a parse, is paced, so that no run's result depends on which came first.
func (m *Meter) Pace(units int64) {
	if m.done += units; m.done > m.nextCheck {
		m.check()
	}
}

func (m *Meter) check() {
	if m.left.Work < 0 {
		m.Stop(ErrWork)
	}
	if err := m.turn.keep(m.ctx, m.held > freeMemory, time.Now()); err != nil {
		m.Stop(err)
	}
	m.nextCheck = m.done + checkEvery
}

// Hold takes memory from the budget. Call it before allocating.
func (m *Meter) Hold(bytes int64) {
	if m.held += bytes; m.held > m.left.Memory {
		m.Stop(ErrMemory)
	}
	if m.held > freeMemory && !m.turn.large {
		m.check()
	}
}

// Held returns the memory that the run holds, for a later Release.
func (m *Meter) Held() int64 { return m.held }

// Release gives back all the memory taken since Held returned mark.
func (m *Meter) Release(mark int64) { m.held = mark }
