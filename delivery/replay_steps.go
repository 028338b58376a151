package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	replayPause   = 500 * time.Millisecond
	eventsPerStep = 200
)

func (s *Service) wakeReplays() {
	select {
	case s.newWork <- struct{}{}:
	default:
	}
}

// runReplays takes one step for each tenant with a replay that is due, so that none waits for another.
func (s *Service) runReplays(ctx context.Context) (more bool, err error) {
	due, err := s.Store.DueReplays(ctx)
	served := map[webhook.TenantID]bool{}
	for _, replay := range due {
		if !served[replay.TenantID] {
			served[replay.TenantID] = true
			err = errors.Join(err, unlessGone(s.stepReplay(ctx, replay)))
		}
	}
	return len(due) > 0, err
}

func (s *Service) stepReplay(ctx context.Context, replay *webhook.Replay) error {
	if replay.Status != webhook.ReplayRunning {
		return s.Store.RemoveReplay(ctx, replay)
	}
	tenant, err := s.Store.TenantByID(ctx, replay.TenantID)
	if err != nil {
		return err
	}
	set, err := s.Subscriptions.Reload(ctx, tenant.Name)
	if err != nil {
		return err
	}
	step := store.ReplayStep{After: replay.After, Before: replay.Before, Last: true, Keep: max(s.config.Retention, time.Hour)}
	if sub := set.ByNumber(replay.Number); sub != nil && !sub.Status.Closed() { // or else the store stops the replay
		if wait, err := s.mustWait(ctx, tenant, replay); wait || err != nil {
			return errors.Join(err, s.Store.PutOffReplay(ctx, replay, replayPause))
		}
		if err := s.planStep(ctx, tenant, sub, replay, &step); err != nil {
			return err
		}
	}
	defer s.Queue.Changed(replay.SubscriptionKey)
	return s.Store.AdvanceReplay(ctx, replay, step)
}

// mustWait slows a replay to the pace of sending while its tenant has no room for more. It
// does not wait for room, which might never come if the backlog belongs to another subscription.
func (s *Service) mustWait(ctx context.Context, tenant *webhook.Tenant, replay *webhook.Replay) (bool, error) {
	if s.Store.CheckRoom(tenant) == nil {
		return false, nil
	}
	return s.Store.HasUntried(ctx, replay.SubscriptionKey, replay.After)
}

// planStep moves step over the replay's next events, and gives it those to queue.
func (s *Service) planStep(ctx context.Context, tenant *webhook.Tenant, sub *subscriptions.Subscription, replay *webhook.Replay, step *store.ReplayStep) error {
	if step.Before == webhook.Never {
		fence, err := s.Store.Fence(ctx, tenant.ID)
		if step.Before = fence + 1; err != nil {
			return err
		}
	}
	events, err := s.nextEvents(ctx, tenant, replay, step.Before)
	if err != nil || len(events) == 0 {
		return err
	}
	step.Last = len(events) < eventsPerStep
	step.Wanted = slices.DeleteFunc(slices.Clone(events), func(e *webhook.Event) bool { return !sub.WantsType(e.Type) })
	if sub.Filter != "" {
		covered, whole, err := s.Store.WithData(ctx, step.Wanted)
		if err != nil {
			return err
		}
		if covered < len(step.Wanted) {
			events, step.Last = events[:slices.Index(events, step.Wanted[covered])], false
		}
		judge(ctx, sub, whole, step)
	}
	step.After, step.Scanned = events[len(events)-1].Position, len(events)
	return ctx.Err() // a filter that ctx interrupted must not be recorded as failed
}

// judge runs the subscription's filter on each event, and adds the outcome to step.
func judge(ctx context.Context, sub *subscriptions.Subscription, events []*webhook.Event, step *store.ReplayStep) {
	step.Wanted = nil
	for _, event := range slices.DeleteFunc(events, (*webhook.Event).Erased) {
		switch wanted, err := sub.WantsStored(ctx, event); {
		case wanted:
			step.Wanted = append(step.Wanted, event)
		case err == nil || errors.Is(err, expr.ErrMissing):
			step.Unwanted = append(step.Unwanted, event)
		default:
			step.FilterErrors = append(step.FilterErrors, filterErrorOf(event, sub, err))
		}
	}
}

func (s *Service) nextEvents(ctx context.Context, tenant *webhook.Tenant, replay *webhook.Replay, before webhook.Time) (earlier []*webhook.Event, err error) {
	if replay.OnlyFailed {
		return s.Store.FailedEvents(ctx, tenant, replay, before, eventsPerStep)
	}
	if replay.After < replay.Since {
		if earlier, err = s.Store.EarlierEvents(ctx, tenant, replay, before, eventsPerStep); err != nil {
			return nil, err
		}
	}
	accepted, err := s.Store.Events(ctx, tenant, store.EventQuery{
		From: max(replay.After+1, replay.Since), To: before - 1, OldestFirst: true, Limit: eventsPerStep - len(earlier),
	})
	return append(earlier, accepted...), err
}
