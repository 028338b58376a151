package store

import (
	"context"
	"strings"
	"time"
)

// LeaseSlack is how much longer than the attempt's timeout a claim lasts.
const LeaseSlack = 5 * time.Second

// Claim is the right to make one attempt of a delivery, until its lease runs out.
type Claim struct {
	Lane    Lane
	Version Position // of the subscription
	Taken   time.Time
	Event   *Event // nil until Fill, unless this node has just accepted it
	Journal Journal

	ref, token string
	position   Position
	tried      bool
}

// Key names the claimed delivery.
func (c *Claim) Key() DeliveryKey { return DeliveryKey{c.position, c.Lane.Number} }

// Ready reports whether the claim has its event and journal without Fill.
func (c *Claim) Ready() bool { return c.Event != nil && !c.tried }

// Outcome is where a result sends its delivery.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Again     Outcome = "again"
)

// Result ends a claim.
type Result struct {
	Claim    *Claim
	Outcome  Outcome
	Attempt  *Attempt      // nil if none was made, so that none counts
	Wait     time.Duration // until the next attempt, for Again
	Hold     time.Duration // for the whole lane
	Trip     bool          // opens the breaker
	TimedOut bool          // shrinks the window
	Gone     bool          // disables the subscription
	HandOver bool          // this worker takes the lane's next deliveries itself
}

func (r *Result) appendTo(args *arguments) {
	var entry, entryIfErased []byte
	if r.Attempt != nil {
		entry = r.Attempt.entry()
		if bare := r.Attempt.withoutResponse(); bare != *r.Attempt {
			entryIfErased = bare.entry()
		}
	}
	signals := ""
	if r.Trip {
		signals += "trip "
	}
	if r.TimedOut {
		signals += "timeout "
	}
	if r.Gone {
		signals += "gone "
	}
	c := r.Claim
	args.add(c.Lane.String(), c.ref, c.token, int64(c.Version), string(r.Outcome), entry, entryIfErased, millisUp(r.Wait), millisUp(r.Hold), signals, r.HandOver)
}

func millisUp(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }

// Turn is one exchange between a worker and a partition.
type Turn struct {
	partition *Partition
	receipt   receipt
	args      arguments
	started   time.Time
}

// NewTurn prepares to settle results and to claim from their lanes and those
// of calls, as far as room (in bytes) allows. A partition takes one turn at a time.
func (p *Partition) NewTurn(results []*Result, calls []Call, room int64) *Turn {
	config := p.store.config
	args := make(arguments, 1, 7+11*len(results)+2*len(calls))
	args.add(config.Timeout.Milliseconds(), LeaseSlack.Milliseconds(), room, config.BreakerCooldown.Milliseconds(), config.DisableAfter.Milliseconds(), len(results))
	for _, result := range results {
		result.appendTo(&args)
	}
	for _, call := range calls {
		args.add(call.Lane.String(), int64(call.Alarm))
	}
	return &Turn{p, p.turns.next(), args, time.Now()}
}

// Take makes the exchange. After an error it may be called again: it takes
// effect once.
func (t *Turn) Take(ctx context.Context) ([]*Claim, error) {
	answer, err := t.partition.writeWith(ctx, turnScript, t.receipt, t.args)
	fields := strings.Fields(answer)
	claims := make([]*Claim, 0, len(fields)/5)
	for ; len(fields) >= 5; fields = fields[5:] {
		c := &Claim{
			Lane: ParseLane(fields[0]), ref: fields[1], token: fields[2], Version: Position(integer(fields[3])),
			tried: fields[4] == "tried", position: Position(integer(fields[1][17:33])), Taken: t.started,
		}
		c.Event = t.partition.store.recent.take(eventKey{c.Lane.Tenant, c.position})
		claims = append(claims, c)
	}
	return claims, err
}

// Weight is what the claim takes of a worker's room; window.lua counts the same.
func (c *Claim) Weight() int64 {
	size, _, _ := strings.Cut(c.ref[34:], ":")
	return 48<<10 + integer(size)
}

// Fill loads the claims' events and journals. An event that has been erased
// meanwhile stays nil.
func (p *Partition) Fill(ctx context.Context, claims []*Claim) error {
	var missing []eventKey
	var tried []*Claim
	var slots []deliverySlot
	seen := map[eventKey]int{}
	for _, c := range claims {
		key := eventKey{c.Lane.Tenant, c.position}
		if _, listed := seen[key]; c.Event == nil && !listed {
			seen[key], missing = len(missing), append(missing, key)
		}
		if c.tried {
			tried, slots = append(tried, c), append(slots, deliverySlot{c.Lane, c.position, &Delivery{}})
		}
	}

	records, err := p.load(ctx, missing, Parts{Data: true})
	if err != nil {
		return err
	}
	for _, c := range claims {
		if c.Event == nil {
			if record := records[seen[eventKey{c.Lane.Tenant, c.position}]]; record != nil && !record.Event.Erased {
				c.Event = record.Event
			}
		}
	}
	if err := p.readDeliveries(ctx, slots, true); err != nil {
		return err
	}
	for i, c := range tried {
		if c.Journal, err = slots[i].into.Journal(); err != nil {
			return err
		}
	}
	return nil
}

// Sweep frees expired leases and calls overdue lanes. It reports whether more are left.
func (p *Partition) Sweep(ctx context.Context) (more bool, err error) {
	answer, err := p.write(ctx, sweepScript, newArguments(p.store.config.Retention.Milliseconds()))
	return answer == "more", err
}
