package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
)

// Why an event or a delivery could not be changed.
var (
	ErrAbsent   = errors.New("the event is not in Redis")
	ErrErased   = errors.New("the event was erased")
	ErrDisabled = errors.New("the subscription is disabled")
	ErrDeleted  = errors.New("the subscription was deleted")
	ErrWorn     = errors.New("the record of its attempts has reached 1 MiB")
)

var refusals = map[string]error{
	"absent": ErrAbsent, "erased": ErrErased, "disabled": ErrDisabled, "deleted": ErrDeleted, "worn": ErrWorn, "stale": ErrStale,
}

func refusalOr(answer string, err error) error {
	if err != nil {
		return err
	}
	return refusals[answer]
}

// ReplayDelivery sends an event to a lane now, and starts its schedule again.
func (s *Store) ReplayDelivery(ctx context.Context, event *Event, lane int) error {
	args := newArguments(Lane{event.Tenant, lane}.String(), event.ref())
	return refusalOr(s.PartitionOf(event.Tenant).writeOnce(ctx, replayDeliveryScript, args))
}

// Cancel ends a delivery if it is pending.
func (s *Store) Cancel(ctx context.Context, tenant string, key DeliveryKey) error {
	_, err := s.PartitionOf(tenant).write(ctx, cancelScript, newArguments(Lane{tenant, key.Lane}.String(), int64(key.Position)))
	return err
}

// EraseEvent removes an event's data, and the responses and filter errors that
// may quote it, and cancels its pending deliveries.
func (s *Store) EraseEvent(ctx context.Context, event *Event) error {
	p := s.PartitionOf(event.Tenant)
	for { // until a read finds nothing left: an attempt may land between a read and its write
		records, err := p.load(ctx, []eventKey{{event.Tenant, event.Position}}, Parts{Deliveries: true})
		if err != nil || records[0] == nil {
			return cmp.Or(err, ErrAbsent)
		}
		args, done := newArguments(event.Tenant, int64(event.Position), event.WithoutData().header()), records[0].Event.Erased
		for _, d := range records[0].Deliveries {
			if cleaned := withoutResponses(d.journal); cleaned != d.journal {
				args.add(d.Lane, d.journal, cleaned)
				done = false
			}
		}
		if done {
			return nil
		}
		if err := refusalOr(p.write(ctx, eraseEventScript, args)); err != nil {
			return err
		}
	}
}

// Restore puts whole records of one tenant into Redis, except those that it has.
func (s *Store) Restore(ctx context.Context, tenant string, records []*Record) error {
	args := newArguments(tenant)
	for _, r := range records {
		e, late, archived := r.Event, "", ""
		for _, d := range r.Deliveries {
			if !slices.Contains(e.Lanes, d.Lane) {
				late += strconv.Itoa(d.Lane) + " "
			}
		}
		if r.Archived {
			archived = "archived"
		}
		args.add(e.ref(), e.header(), e.packed, e.CallerID, e.Type, e.turn(), late, int64(r.Finished), archived, len(r.Deliveries))
		for _, d := range r.Deliveries {
			retry := ""
			if d.Spot == InRetries {
				retry = strconv.FormatInt(int64(d.Due), 10)
			}
			args.add(d.Lane, d.Subscription, string(d.Status), d.journal, retry)
		}
	}
	_, err := s.PartitionOf(tenant).write(ctx, restoreScript, args)
	return err
}
