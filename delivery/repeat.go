package delivery

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"maps"
	"net/http"
	"slices"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

// markTwins marks the entries that repeat an earlier one of the same call, and
// returns the ids that the caller chose.
func markTwins(entries []*entry) (ids []string) {
	seen := map[string]*entry{}
	for _, e := range entries {
		if e.refusal != nil {
			continue
		}
		id := e.event.CallerID
		switch earlier := seen[id]; {
		case id == "":
		case earlier == nil:
			seen[id], ids = e, append(ids, id)
		case e.draft.repeats(earlier.draft.Type, earlier.draft.Data):
			e.first = cmp.Or(earlier.first, earlier.event)
		default:
			e.refusal = problem.Conflict("id: %s is already used in this batch by an event with another type or data; give each event its own id", id)
		}
	}
	return ids
}

func isGenerated(id string) bool {
	_, generated := webhook.PositionIn(id)
	return generated
}

// markRepeats marks the entries whose id a stored event has.
func (s *Service) markRepeats(ctx context.Context, p *part) error {
	found, err := s.Store.EventsByID(ctx, p.set.Tenant, p.ids)
	// A page at a time, since the stored events may be far larger than the call.
	for left := slices.Collect(maps.Values(found)); len(left) > 0 && err == nil; {
		var covered int
		var whole []*webhook.Event
		covered, whole, err = s.Store.WithData(ctx, left)
		for _, first := range whole {
			id := first.ID()
			for _, e := range p.entries {
				if e.refusal == nil && e.event.CallerID == id {
					e.refusal = e.markRepeatOf(first)
				}
			}
		}
		left = left[covered:]
	}
	return err
}

// checkSchema does not refuse a repeat, even if the schema has changed since the event was first accepted.
func (s *Service) checkSchema(ctx context.Context, e *entry) error {
	misfit := s.Catalog.Check(ctx, e.tenant, e.draft.Type, e.draft.Data)
	if misfit == nil || e.event.CallerID == "" {
		return misfit
	}
	kept, err := s.History.StoredEvent(ctx, e.event.Tenant, e.event.CallerID)
	switch {
	case problem.Is(err, http.StatusNotFound):
		return misfit
	case err != nil:
		return err
	}
	return e.markRepeatOf(kept)
}

func (e *entry) markRepeatOf(first *webhook.Event) error {
	if first.Erased() {
		return problem.Conflict("id: %s was used by an event that is erased, and stays taken; give this event its own id", first.ID())
	}
	_, data, err := first.Body()
	if err != nil {
		return err
	}
	if !e.draft.repeats(first.Type, data) {
		return problem.Conflict("id: %s is already used by an event with another type or data; give this event its own id", first.ID())
	}
	e.first = first
	return nil
}

func (d *Draft) repeats(eventType string, data []byte) bool {
	return d.Type == eventType && (bytes.Equal(d.Data, data) || bytes.Equal(compact(d.Data), compact(data)))
}

// compact removes whitespace and changes nothing else.
func compact(data []byte) []byte {
	value := jsontext.Value(bytes.Clone(data))
	_ = value.Compact() // it is well-formed
	return value
}
