package console

import (
	"context"
	"sync"
	"time"

	"github.com/pombo/pombo/internal/store"
)

const oldestSurvey = 15 * time.Second

// sharedSurvey spares the store: a survey reads every subscription, and each open
// overview asks every few seconds. One is kept for a hundred times as long as it
// took, so a small store's is always fresh.
type sharedSurvey struct {
	mutex   sync.Mutex
	last    store.Survey
	expires time.Time
}

func (s *sharedSurvey) get(ctx context.Context, of *store.Store) (store.Survey, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if start := time.Now(); start.After(s.expires) {
		survey, err := of.Survey(ctx)
		if err != nil {
			return survey, err
		}
		s.last, s.expires = survey, time.Now().Add(min(100*time.Since(start), oldestSurvey))
	}
	return s.last, nil
}
