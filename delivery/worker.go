package delivery

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/batch"
	"github.com/pombo/pombo/internal/store"
)

const (
	turnSize = 500
	// Attempts that span the end of such a period send their lanes back through
	// the queue, so that busy lanes spread over the nodes.
	handOverPeriod = 2 * time.Second
	// A turn may be repeated for as long as the store keeps its receipt.
	turnPatience    = 90 * time.Second
	leavingPatience = 5 * time.Second
	turnRetryPause  = 100 * time.Millisecond
)

// A worker takes turns with one partition. Each turn records the attempts that
// have ended and claims what can be sent next, in one script call.
type worker struct {
	*Service
	partition *store.Partition
	inbox     *batch.Queue[message]
	flying    int

	leaving context.Context // ends when the worker is to claim no more
	alive   context.Context // ends when it has nothing in flight after that
	exit    context.CancelFunc
}

// A message is an attempt's result, or else a call to look at a lane.
type message struct {
	result *store.Result
	call   store.Call
}

func newWorker(ctx context.Context, s *Service, p *store.Partition) *worker {
	w := &worker{Service: s, partition: p, leaving: ctx}
	w.inbox = batch.NewQueue(1<<13, turnSize, func(message) int { return 1 })
	w.alive, w.exit = context.WithCancel(context.WithoutCancel(ctx))
	return w
}

func (w *worker) run() {
	context.AfterFunc(w.leaving, func() { w.inbox.Add(w.alive, message{}) })
	w.inbox.Run(w.alive, w.turn)
}

func (w *worker) look(call store.Call) { w.inbox.Add(w.leaving, message{call: call}) }

func (w *worker) report(result *store.Result) {
	w.room.Add(result.Claim.Weight())
	w.inbox.Add(w.alive, message{result: result})
}

func (w *worker) turn(ctx context.Context, messages []message) {
	var results []*store.Result
	var calls []store.Call
	staying, period := w.leaving.Err() == nil, time.Now().Truncate(handOverPeriod)
	for _, m := range messages {
		if m.result != nil {
			m.result.HandOver = staying && m.result.Claim.Taken.After(period)
			results = append(results, m.result)
		} else if staying {
			calls = append(calls, m.call)
		}
	}
	if len(results)+len(calls) > 0 {
		claims := w.take(ctx, w.partition.NewTurn(results, calls, w.room.Load()))
		w.flying += len(claims) - len(results)
		w.launch(ctx, claims)
	}
	if !staying && w.flying == 0 {
		w.exit()
	}
}

// take waits out a Redis that is away. If it gives up, the results' leases run
// out and their attempts are made again.
func (w *worker) take(ctx context.Context, turn *store.Turn) []*store.Claim {
	for started := time.Now(); ; time.Sleep(turnRetryPause) {
		claims, err := turn.Take(ctx)
		if err == nil {
			return claims
		}
		if waited := time.Since(started); waited > turnPatience || waited > leavingPatience && w.leaving.Err() != nil {
			w.Log.Error("attempts were not recorded, and will be made again", "error", err)
			return nil
		}
	}
}

func (w *worker) launch(ctx context.Context, claims []*store.Claim) {
	var unread []*store.Claim
	for _, claim := range claims {
		w.room.Add(-claim.Weight())
		if claim.Ready() {
			go w.send(ctx, claim)
		} else {
			unread = append(unread, claim)
		}
	}
	if len(unread) > 0 {
		go w.fillAndStart(ctx, unread)
	}
}

func (w *worker) fillAndStart(ctx context.Context, claims []*store.Claim) {
	err := w.partition.Fill(ctx, claims)
	for _, claim := range claims {
		if err != nil {
			w.report(w.putBack(claim, err))
		} else {
			go w.send(ctx, claim)
		}
	}
}

func (w *worker) send(ctx context.Context, claim *store.Claim) { w.report(w.attempt(ctx, claim)) }
