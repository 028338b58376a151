package store

import (
	"context"
	"time"
)

// Survey sums up every lane. It is not taken at one instant.
type Survey struct {
	Subscriptions, Paused, Disabled, OpenBreakers int

	Pending, InFlight int
	OldestDue         time.Duration // how long a delivery that could go now has waited
	Finished          int64         // events in Redis that have no pending delivery; one that was replayed twice counts twice
	OldestFinished    time.Duration
	Memory            Memory // of the fullest master
}

// Survey reads every lane, in small steps.
func (s *Store) Survey(ctx context.Context) (Survey, error) {
	survey := Survey{Memory: s.Fullest()}
	for _, p := range s.partitions {
		finished, err := p.OldestFinished(ctx)
		if err != nil {
			return survey, err
		}
		survey.Finished += finished.Count - finished.Changed
		survey.OldestFinished = max(survey.OldestFinished, finished.Age)

		fields, isName := s.redis.HScan(ctx, p.root+"lanes", 0, "", 1000).Iterator(), false
		for field := range fields.Vals(ctx) {
			if isName = !isName; isName { // its document is next
				continue
			}
			var lane LaneState
			if err := parseDocument(field, &lane); err != nil {
				return survey, err
			}
			survey.add(lane, finished.Now)
		}
		if err := fields.Err(); err != nil {
			return survey, unavailable(err)
		}
	}
	return survey, nil
}

func (s *Survey) add(lane LaneState, now time.Time) {
	s.Pending, s.InFlight = s.Pending+lane.Pending, s.InFlight+lane.Flying
	if lane.Status != Deleted {
		s.Subscriptions++
	}
	switch {
	case lane.Status == Deleted:
	case lane.Status == Paused:
		s.Paused++
	case lane.Status == Disabled:
		s.Disabled++
	case lane.Breaker != nil:
		s.OpenBreakers++
	case lane.Pending > lane.Flying && lane.Hold.Time().Before(now):
		for _, due := range []Millis{lane.Backlog, lane.Retries} {
			if due != 0 {
				s.OldestDue = max(s.OldestDue, now.Sub(due.Time()))
			}
		}
	}
}
