package delivery

import (
	"context"
	"log/slog"
	"time"
)

// A chore is background work that is done in small steps.
type chore struct {
	name  string
	every time.Duration
	step  func(context.Context) (more bool, err error)
	wake  <-chan struct{} // asks for a step now; may be nil
}

func (s *Service) chores() []chore {
	chores := []chore{{name: "measure memory", every: 500 * time.Millisecond, step: s.storageWatch()}}
	if !s.config.Works {
		return chores
	}
	chores = append(chores, chore{name: "expire the archive", every: time.Second, step: s.History.ExpireArchive})
	for _, p := range s.Store.Partitions() {
		chores = append(chores,
			chore{name: "sweep", every: time.Second, step: p.Sweep},
			chore{name: "raise notices", every: time.Second, step: func(ctx context.Context) (bool, error) { return s.raiseNotices(ctx, p) }},
			chore{name: "retire events", every: 500 * time.Millisecond, step: func(ctx context.Context) (bool, error) { return s.History.Retire(ctx, p) }},
			chore{name: "run jobs", every: jobPause, step: func(ctx context.Context) (bool, error) { return s.runJobs(ctx, p) }, wake: s.newJobs[p.Number]},
		)
	}
	return chores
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
