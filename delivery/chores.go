package delivery

import (
	"context"
	"log/slog"
	"time"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/webhook"
)

// A chore is background work that is done in small steps.
type chore struct {
	name  string
	every time.Duration
	step  step
	wake  <-chan struct{} // asks for a step now; may be nil
}

type step = func(context.Context) (more bool, err error)

func (s *Service) chores() []chore {
	return []chore{
		{name: "watch storage", every: 500 * time.Millisecond, step: s.storageWatch()},
		{name: "set the clock", every: 5 * time.Second, step: once(s.Store.SyncClock)},
		{name: "scrub erased data", every: time.Second, step: once(s.Store.Scrub)},
		{name: "save activity", every: 5 * time.Second, step: s.saveActivity},
		{name: "expire usage", every: 10 * time.Minute, step: s.ifLeading(once(s.Store.ExpireSummaries))},
		{name: "expire the audit trail", every: 10 * time.Minute, step: s.ifLeading(s.expireAudit)},
		{name: "expire events", every: 500 * time.Millisecond, step: s.ifLeading(s.expiry())},
		{name: "purge erased tenants", every: 500 * time.Millisecond, step: s.ifLeading(s.Store.PurgeErased)},
		{name: "review subscriptions", every: 500 * time.Millisecond, step: s.ifLeading(s.reviewSubscriptions)},
		{name: "publish notices", every: 500 * time.Millisecond, step: s.ifLeading(s.publishNotices)},
		{name: "run replays", every: replayPause, step: s.ifLeading(s.runReplays), wake: s.newWork},
	}
}

func once(work func(context.Context) error) step {
	return func(ctx context.Context) (bool, error) { return false, work(ctx) }
}

// ifLeading leaves work to one node. That only saves effort: two could safely do it at once.
func (s *Service) ifLeading(work step) step {
	return func(ctx context.Context) (bool, error) {
		if !s.scheduler.Leads() {
			return false, nil
		}
		return work(ctx)
	}
}

func (s *Service) reviewSubscriptions(ctx context.Context) (more bool, err error) {
	reviewed, err := s.Store.ReviewSubscriptions(ctx)
	for _, key := range reviewed {
		s.Queue.Changed(key) // a catch-up may have given it more to send
	}
	return len(reviewed) > 0, err
}

func (s *Service) expireAudit(ctx context.Context) (bool, error) {
	return audit.Expire(ctx, s.Store.DB())
}

// expiry returns a step that walks over the events that are older than the
// retention. Every walk has to skip the events that still have a pending delivery,
// so the more it skips, the longer the pause before the next walk.
func (s *Service) expiry() step {
	const restPerSkipped = 200 * time.Microsecond
	var after webhook.EventKey
	var skipped int
	var nextWalk time.Time
	return func(ctx context.Context) (bool, error) {
		if time.Now().Before(nextWalk) {
			return false, nil
		}
		progress, err := s.Store.Expire(ctx, after, s.Store.Now().Add(-s.config.Retention))
		if err != nil {
			return false, err
		}
		if after, skipped = progress.Last, skipped+progress.Skipped; progress.Done {
			after, skipped, nextWalk = webhook.EventKey{}, 0, time.Now().Add(time.Duration(skipped)*restPerSkipped)
		}
		return !progress.Done, nil
	}
}

// repeat takes steps until ctx ends. It logs when they start and stop failing.
func (c chore) repeat(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(c.every)
	defer ticker.Stop()
	for failing := false; ; {
		more, err := c.step(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			log.Warn("background work is failing, and will be tried again", "work", c.name, "error", err)
		case err == nil && failing:
			log.Info("background work has recovered", "work", c.name)
		}
		if failing = err != nil; failing || !more {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			case <-c.wake:
			}
		}
	}
}
