package schedule

import (
	"context"
	"slices"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// An owner reads for this many lanes at a time, so that lanes with a backlog never
// keep a new delivery waiting for long.
const lanesPerRead = 16

// send starts every request that the awake lanes allow.
func (o *owner) send(ctx context.Context) error {
	awake, now, room := o.awake, o.Store.Now(), o.room.Load()
	o.awake = nil
	var keys []webhook.DeliveryKey
	var sizes []int // of each request
	for _, l := range awake {
		l.awake = false
		if l.stale {
			o.queueRead(l)
			continue
		}
		picked := l.pick(now, &room)
		for _, batch := range picked {
			sizes = append(sizes, len(batch))
			for _, w := range batch {
				keys = append(keys, w.DeliveryKey)
			}
		}
		if len(picked) == 0 && l.needsRead(now) {
			o.queueRead(l)
		}
		o.setResume(l, now)
		if l.gathered > 0 && l.hasWork() && l.vacancies(now) <= len(picked) {
			o.hurry(l, l.requests+len(picked))
		}
	}
	if len(keys) == 0 {
		return nil
	}

	o.commitIfDue(ctx) // so that it runs beside the read
	current, err := o.current(ctx, keys)
	now = o.Store.Now()
	var requests []*request
	for i, start := 0, 0; i < len(sizes); i, start = i+1, start+sizes[i] {
		l := o.lanes[keys[start].SubscriptionKey]
		if err != nil {
			l.reread()
		} else if r := l.admit(current[start:start+sizes[i]], now); r != nil {
			requests = append(requests, r)
		}
		if l.resumeAt > now && !l.stale && l.breaker.Open() {
			o.setResume(l, now) // the breaker has refused
		} else if l.stale || l.hasWork() {
			o.wake(l)
		}
	}
	o.launch(context.WithoutCancel(ctx), requests)
	return err
}

func (o *owner) queueRead(l *lane) {
	if !l.toRead {
		l.toRead, o.toRead = true, append(o.toRead, l)
	}
}

// read gives the next few lanes their subscriptions and new heads.
func (o *owner) read(ctx context.Context) error {
	lanes := o.toRead[:min(len(o.toRead), lanesPerRead)]
	if err := o.readSubscriptions(ctx, lanes); err != nil {
		return err
	}
	if err := o.readHeads(ctx, lanes); err != nil {
		return err
	}
	o.toRead = o.toRead[len(lanes):]
	for _, l := range lanes {
		l.toRead = false
		o.wake(l)
	}
	return nil
}

func (o *owner) readSubscriptions(ctx context.Context, lanes []*lane) error {
	var keys []webhook.SubscriptionKey
	for _, l := range lanes {
		if l.stale {
			keys = append(keys, l.key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	found, err := o.Subscriptions.ByKey(ctx, keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		if l := o.lanes[keys[i]]; l != nil && found[l.key] != nil {
			l.adopt(found[l.key], o.Store.Now())
		} else {
			delete(o.lanes, keys[i]) // it was deleted; its flights still land on the lane that they left from
		}
	}
	return err
}

func (o *owner) readHeads(ctx context.Context, lanes []*lane) error {
	now := o.Store.Now()
	lanes = slices.DeleteFunc(slices.Clone(lanes), func(l *lane) bool { return l.stale || !l.needsRead(now) })
	var queries []store.WaitingQuery
	ends := make([]int, len(lanes))
	for i, l := range lanes {
		queries = append(queries, l.queries(now)...)
		ends[i] = len(queries)
	}
	if len(queries) == 0 {
		return nil
	}
	answers, err := o.Store.Waiting(ctx, queries)
	for i, start := 0, 0; i < len(lanes) && err == nil; i, start = i+1, ends[i] {
		blocks, next := lanes[i].fill(queries[start:ends[i]], answers[start:ends[i]], now)
		o.addBlocks(lanes[i], blocks)
		if next.Due != 0 {
			o.scheduleTask(lanes[i], next.Position, next.Due)
		}
	}
	return err
}
