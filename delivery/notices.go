package delivery

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	noticesPerStep = 200
	lowAt          = 0.70 // the share of the database's limit that raises a notice
	recoveredAt    = 0.60
)

// The data of a notice never holds a URL, a secret or a payload.
func entryOf(notice webhook.Notice) *entry {
	draft := &Draft{ID: new(input.EventID(notice.ID)), Type: notice.Type, Timestamp: &input.Time{Time: notice.At.UTC()}}
	draft.Data, _ = json.Marshal(notice) // its fields are plain
	return &entry{draft: draft, tenant: webhook.NoticeTenant, event: draft.event(webhook.NoticeTenant), index: -1}
}

// Notify raises a notice for the operator.
func (s *Service) Notify(ctx context.Context, notice webhook.Notice) error {
	return s.Store.AddNotice(ctx, notice)
}

// publishNotices publishes some of the stored notices. Their ids make a repeat harmless.
func (s *Service) publishNotices(ctx context.Context) (more bool, err error) {
	notices, err := s.Store.Notices(ctx, noticesPerStep)
	if err != nil || len(notices) == 0 {
		return false, err
	}
	entries := make([]*entry, len(notices))
	for i, notice := range notices {
		entries[i] = entryOf(notice)
	}
	if err := s.raise(ctx, entries); err != nil {
		return false, err
	}
	return len(notices) == noticesPerStep, s.Store.RemoveNotices(ctx, notices)
}

func (s *Service) raise(ctx context.Context, notices []*entry) error {
	err := s.accept(ctx, notices)
	if !problem.Is(err, http.StatusConflict) && !problem.Is(err, http.StatusRequestEntityTooLarge) {
		return err
	}
	if len(notices) == 1 {
		return nil // another node has raised it, with its own figures
	}
	for _, e := range notices {
		e.refusal = nil
	}
	half := len(notices) / 2
	return errors.Join(s.raise(ctx, notices[:half]), s.raise(ctx, notices[half:]))
}

// storageWatch returns a step that measures the database, and raises a notice each time that it runs low on space.
func (s *Service) storageWatch() step {
	raised := false
	return func(ctx context.Context) (bool, error) {
		if err := s.Store.MeasureSpace(ctx); err != nil {
			return false, err
		}
		space, now := s.Store.Space(), s.Store.Now()
		low := space.Share() >= lowAt || raised && space.Share() >= recoveredAt
		if low && !raised {
			s.Log.Warn("storage is low", "used_bytes", space.Used, "limit_bytes", space.Limit)
			notice := webhook.Notice{
				ID: fmt.Sprintf("ntc_%d_storage", now.UTC().Unix()/10), At: now, Type: webhook.StorageLowNotice, // nodes that notice together share an id
				Reason: "database", UsedBytes: space.Used, LimitBytes: space.Limit,
			}
			if err := s.raise(ctx, []*entry{entryOf(notice)}); err != nil {
				return false, err
			}
		}
		raised = low
		return false, nil
	}
}
