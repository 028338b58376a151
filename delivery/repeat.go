package delivery

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

// markTwins marks the entries that repeat an earlier one of the same call, and
// returns the ids that the caller chose.
func markTwins(entries []entry) (ids []string, err error) {
	seen := map[string]*entry{}
	for i := range entries {
		e := &entries[i]
		id := e.event.CallerID
		switch earlier := seen[id]; {
		case id == "":
		case earlier == nil:
			seen[id], ids = e, append(ids, id)
		case e.draft.repeats(earlier.draft.Type, earlier.draft.Data):
			e.first = cmp.Or(earlier.first, earlier.event)
		default:
			return nil, e.blame(problem.Conflict("id: %s is an earlier event's in this batch, with another type or data; give each event its own id", id))
		}
	}
	return ids, nil
}

// markRepeats marks the entries whose id a kept event has. Unless it is told to
// suspect any, it looks only for those that the store's own check would miss.
func (s *Service) markRepeats(ctx context.Context, tenant *store.Tenant, entries []entry, ids []string, suspect bool) (err error) {
	if !suspect {
		suspect, err = s.History.MayHold(ctx, tenant, ids)
	}
	if !suspect || len(ids) == 0 || err != nil {
		return err
	}
	records, err := s.History.Find(ctx, tenant, ids, store.Parts{Data: true})
	if err != nil {
		return err
	}
	kept := map[string]*store.Event{}
	for i, record := range records {
		if record != nil {
			kept[ids[i]] = record.Event
		}
	}
	for i := range entries {
		if e := &entries[i]; kept[e.event.CallerID] != nil {
			if err := e.markRepeatOf(kept[e.event.CallerID]); err != nil {
				return e.blame(err)
			}
		}
	}
	return nil
}

// checkSchema lets a repeat pass, though the schema has changed since the first.
func (s *Service) checkSchema(ctx context.Context, e *entry) error {
	misfit := s.Catalog.Check(ctx, e.draft.Type, e.draft.Data)
	if misfit == nil || e.event.CallerID == "" {
		return misfit
	}
	kept, err := s.History.Record(ctx, e.event.Tenant, e.event.CallerID, store.Parts{Data: true})
	switch {
	case problem.Is(err, http.StatusNotFound):
		return misfit
	case err != nil:
		return err
	}
	return e.markRepeatOf(kept.Event)
}

func (e *entry) markRepeatOf(first *store.Event) error {
	if first.Erased {
		return problem.Conflict("id: %s is an erased event's, and stays taken; give this event another", first.ID())
	}
	_, data, err := first.Body()
	if err != nil {
		return err
	}
	if !e.draft.repeats(first.Type, data) {
		return problem.Conflict("id: %s is an event's with another type or data; give this event another", first.ID())
	}
	e.first = first
	return nil
}

func (d *Draft) repeats(eventType string, data []byte) bool {
	return d.Type == eventType && (bytes.Equal(d.Data, data) || bytes.Equal(compact(d.Data), compact(data)))
}

// compact removes whitespace and changes nothing else.
func compact(data []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, data) // it is well-formed
	return out.Bytes()
}
