package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

const (
	noticesPerStep = 200
	lowAt          = 0.70 // the share of Redis's memory that raises a notice
	recoveredAt    = 0.60
)

// noticeData is the data of a notice, which never holds a URL, a secret or a payload.
type noticeData struct {
	Tenant       string `json:"tenant,omitzero"`
	Subscription string `json:"subscription_id,omitzero"`
	Reason       string `json:"reason,omitzero"`
	Count        int    `json:"count,omitzero"`
	UsedBytes    int64  `json:"used_bytes,omitzero"`
	LimitBytes   int64  `json:"limit_bytes,omitzero"`
}

// Whoever raises the same notice again gives it the same id.
func newNotice(id, eventType string, at time.Time, data noticeData) entry {
	draft := &Draft{ID: &id, Type: eventType, Timestamp: &input.Time{Time: at.UTC()}}
	draft.Data, _ = json.Marshal(data) // strings of ASCII and numbers
	return entry{draft: draft, event: draft.event(store.NoticeTenant), index: -1}
}

// raiseNotices publishes some of a partition's outbox.
func (s *Service) raiseNotices(ctx context.Context, p *store.Partition) (more bool, err error) {
	notices, err := p.Notices(ctx, noticesPerStep)
	if err != nil || len(notices) == 0 {
		return false, err
	}
	entries := make([]entry, len(notices))
	for i, n := range notices {
		data := noticeData{Tenant: n.Tenant, Subscription: n.Subscription, Reason: n.Reason, Count: n.Count}
		entries[i] = newNotice(fmt.Sprintf("ntc_%d_%d", n.At, p.Number), n.Type, n.At.Time(), data)
	}
	if err := s.raise(ctx, entries); err != nil {
		return false, err
	}
	return len(notices) == noticesPerStep, p.RemoveNotices(ctx, notices)
}

func (s *Service) raise(ctx context.Context, notices []entry) error {
	err := s.accept(ctx, store.NoticeTenant, notices)
	if !problem.Is(err, http.StatusConflict) && !problem.Is(err, http.StatusRequestEntityTooLarge) {
		return err
	}
	if len(notices) == 1 {
		return nil // another node has raised it, with its own figures
	}
	half := len(notices) / 2
	return errors.Join(s.raise(ctx, notices[:half]), s.raise(ctx, notices[half:]))
}

// storageWatch returns a step that measures Redis's memory, and raises a notice
// each time that storage gets into trouble.
func (s *Service) storageWatch() func(context.Context) (bool, error) {
	raised := map[string]bool{}
	return func(ctx context.Context) (bool, error) {
		err := s.Store.MeasureMemory(ctx)
		memory := s.Store.Fullest()
		troubles := map[string]bool{
			"memory":              memory.Share() >= lowAt || raised["memory"] && memory.Share() >= recoveredAt,
			"archive_unavailable": s.History.ArchiveFault() != nil,
		}
		for reason, present := range troubles {
			if present && !raised[reason] {
				s.Log.Warn("storage is low", "reason", reason, "used_bytes", memory.Used, "limit_bytes", memory.Limit)
				now, data := time.Now(), noticeData{Reason: reason, UsedBytes: memory.Used, LimitBytes: memory.Limit}
				notice := newNotice(fmt.Sprintf("ntc_%d_%s", now.Unix()/10, reason), "pombo.storage.low", now, data)
				if err := s.raise(ctx, []entry{notice}); err != nil {
					return false, err
				}
			}
			raised[reason] = present
		}
		return false, err
	}
}
