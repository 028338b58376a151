package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A measurement is one run of a workload against a sender.
type measurement struct {
	workload workload
	sender   sender
	receiver *receiver
	events   eventMaker
	// tenantPrefix keeps runs apart on a sender that remembers earlier ones.
	tenantPrefix string

	start time.Time
	calls []publishCall
}

// A publishCall is one request to publish. It is zero if time ran out before it was made.
type publishCall struct {
	events         int
	sent, answered time.Time
	err            error
}

// measure runs a workload. An error means that it could not; what the sender
// did wrong is in the result.
func measure(ctx context.Context, t target, w workload) (result, error) {
	if err := w.check(); err != nil {
		return result{}, err
	}
	client := newClient(nil)
	defer client.CloseIdleConnections()
	sender, err := newSender(t, w, client)
	if err != nil {
		return result{}, err
	}
	receiver, err := startReceiver(w)
	if err != nil {
		return result{}, err
	}
	defer receiver.close()

	m := &measurement{
		workload:     w,
		sender:       sender,
		receiver:     receiver,
		events:       newEventMaker(w),
		tenantPrefix: fmt.Sprintf("r%x", rand.Uint32()),
		calls:        make([]publishCall, w.calls()),
	}
	if err := m.subscribe(ctx); err != nil {
		return result{}, fmt.Errorf("subscribe: %w", err)
	}
	if err := m.fillStore(ctx); err != nil {
		return result{}, fmt.Errorf("--stored: %w", err)
	}
	if err := m.flood(ctx); err != nil {
		return result{}, fmt.Errorf("flood: %w", err)
	}
	m.publishAndReceive(ctx)
	return m.result(t.Driver), ctx.Err()
}

func (m *measurement) tenantID(tenant int) string {
	return fmt.Sprintf("%s-%d", m.tenantPrefix, tenant)
}

func (m *measurement) subscribe(ctx context.Context) error {
	const concurrentCalls = 8
	return each(m.workload.Tenants+m.workload.Hang, concurrentCalls, func(tenant int) error {
		return m.sender.subscribe(ctx, m.tenantID(tenant), m.subscriptionsOf(tenant))
	})
}

// subscriptionsOf numbers the hanging tenants after the measured ones.
func (m *measurement) subscriptionsOf(tenant int) []subscription {
	w := m.workload
	if tenant >= w.Tenants {
		return []subscription{{URL: m.receiver.hangingURL(tenant)}}
	}
	var subscriptions []subscription
	for shard := range w.shards() {
		for n := range w.Subscriptions {
			sub := subscription{URL: m.receiver.endpointURL(tenant, shard, n), Ordered: w.OrderingKeys > 0}
			if w.Transform {
				sub.Transform = typicalTransform
			}
			if w.Filters > 0 {
				sub.Filter = shardFilter(shard)
			}
			subscriptions = append(subscriptions, sub)
		}
	}
	return subscriptions
}

func (m *measurement) fillStore(ctx context.Context) error {
	const batch, concurrentCalls = 250, 4
	w := m.workload
	if w.Stored == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.Limit)
	defer cancel()
	events := slices.Repeat([]event{m.events.unnumbered()}, batch)
	err := each((w.Stored+batch-1)/batch, concurrentCalls, func(call int) error {
		return m.sender.publish(ctx, m.tenantID(call%w.Tenants), events[:min(batch, w.Stored-call*batch)])
	})
	if err != nil {
		return err
	}
	await(ctx, &m.receiver.unnumbered, w.Stored*w.Subscriptions)
	return ctx.Err()
}

func (m *measurement) flood(ctx context.Context) error {
	w := m.workload
	return each(w.Flood, w.Publishers, func(n int) error {
		return m.sender.publish(ctx, m.tenantID(w.Tenants+n%w.Hang), []event{m.events.event(n)})
	})
}

func (m *measurement) publishAndReceive(ctx context.Context) {
	w := m.workload
	limited, cancel := context.WithTimeout(ctx, w.dueAfter(w.Events)+w.Limit)
	defer cancel()

	m.start = time.Now()
	// Running out of time shows in the result. A call under way is left to
	// finish, or it would count as refused.
	_ = each(len(m.calls), w.Publishers, func(call int) error {
		m.calls[call] = m.publish(ctx, call)
		return limited.Err()
	})
	await(limited, &m.receiver.arrived, m.tally().accepted*w.Subscriptions)
}

func (m *measurement) publish(ctx context.Context, call int) publishCall {
	w := m.workload
	first := call * w.Batch
	sent := m.awaitTurn(ctx, first)
	events := make([]event, min(w.Batch, w.Events-first))
	for i := range events {
		events[i] = m.events.event(first + i)
	}
	err := m.sender.publish(ctx, m.tenantID(w.tenantOf(first)), events)
	return publishCall{events: len(events), sent: sent, answered: time.Now(), err: err}
}

// awaitTurn waits until an event is due, and returns the time its latency counts from.
func (m *measurement) awaitTurn(ctx context.Context, event int) time.Time {
	if m.workload.Rate == 0 {
		return time.Now()
	}
	due := m.start.Add(m.workload.dueAfter(event))
	if !time.Now().Before(due) {
		return due // Every publisher was busy: that wait counts against the sender.
	}
	sleep(ctx, time.Until(due))
	return time.Now()
}
