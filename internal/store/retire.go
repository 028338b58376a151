package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Finished is the head of a partition's list of events that have no pending delivery.
type Finished struct {
	Records []*Record // of those entries whose event is still here
	Cut     bool      // a limit left some out

	lines   []string
	keys    []eventKey
	entries []*Record // by key; nil where the event is gone
}

// Finished loads the events that finished at least age ago, oldest first, up to
// a count and about a size in bytes.
func (p *Partition) Finished(ctx context.Context, age time.Duration, count, size int, parts Parts) (*Finished, error) {
	waited, err := p.OldestFinished(ctx)
	if err != nil || waited.Count == 0 || waited.Age < age {
		return &Finished{}, err
	}
	lines, err := p.store.redis.LRange(ctx, p.root+"finished", 0, int64(count-1)).Result()
	if err != nil || len(lines) == 0 {
		return &Finished{}, unavailable(err)
	}
	f := &Finished{lines: lines}
	var times []Millis
	for _, line := range lines {
		at, key := parseFinished(line)
		if waited.Now.Sub(at.Time()) < age {
			break
		}
		f.keys, times = append(f.keys, key), append(times, at)
	}
	if f.entries, err = p.loadUpTo(ctx, f.keys, size, parts); err != nil {
		return nil, err
	}
	f.Cut = len(f.keys) == count || len(f.entries) < len(f.keys)
	f.keys = f.keys[:len(f.entries)]
	for i, record := range f.entries {
		if record != nil {
			record.Finished = times[i]
			f.Records = append(f.Records, record)
		}
	}
	return f, nil
}

func parseFinished(line string) (Millis, eventKey) {
	at, event, _ := strings.Cut(line, " ")
	return Millis(integer(at)), parseEventKey(event)
}

func parseEventKey(event string) eventKey {
	tenant, position, _ := strings.Cut(event, "/")
	return eventKey{tenant, Position(integer(position))}
}

// Waiting describes a partition's finished events.
type Waiting struct {
	Count   int64         // of entries; each replay or erasure of an event leaves one more
	Changed int64         // events that have such entries
	Age     time.Duration // of the oldest
	Now     time.Time     // by the store's clock
}

// OldestFinished tells how many finished events Redis holds, and for how long.
func (p *Partition) OldestFinished(ctx context.Context) (Waiting, error) {
	rows, err := p.read(ctx, readFinishedScript, newArguments())
	if err != nil {
		return Waiting{}, err
	}
	waiting := Waiting{Now: Millis(integer(rows[0])).Time(), Count: integer(rows[1]), Changed: integer(rows[3])}
	if waiting.Count > 0 {
		at, _ := parseFinished(rows[2])
		waiting.Age = waiting.Now.Sub(at.Time())
	}
	return waiting, nil
}

// Departure says why events leave Redis.
type Departure string

// The departures.
const (
	Expired  Departure = "expired"
	Archived Departure = "archived"
)

// Retire removes the events from Redis, except those that have changed since
// they finished, whose headers it returns as they are now. It returns ErrStale
// if another node has taken them.
func (p *Partition) Retire(ctx context.Context, f *Finished, why Departure) (stayed []*Record, err error) {
	var keys []eventKey
	for start := 0; start < len(f.keys) && err == nil; start += readStep {
		end, answer := min(start+readStep, len(f.keys)), ""
		answer, err = p.retire(ctx, newArguments(string(why), f.lines[start], end-start), f.keys[start:end], f.entries[start:end])
		for event := range strings.FieldsSeq(answer) {
			keys = append(keys, parseEventKey(event))
		}
	}
	stayed, readErr := p.readHeaders(ctx, keys)
	return slices.DeleteFunc(stayed, func(r *Record) bool { return r == nil }), cmp.Or(err, readErr)
}

// Purge removes an erased tenant's events, except any that is still pending.
func (s *Store) Purge(ctx context.Context, tenant string, positions []Position) error {
	p, keys := s.PartitionOf(tenant), eventKeys(tenant, positions)
	records, err := p.readHeaders(ctx, keys)
	if err != nil {
		return err
	}
	_, err = p.retire(ctx, newArguments("erased", "", 0), keys, records)
	return err
}

func (p *Partition) retire(ctx context.Context, args arguments, keys []eventKey, records []*Record) (stayed string, err error) {
	for i, key := range keys {
		args.add(key.tenant, int64(key.position))
		if records[i] == nil {
			args.add("", "", "", "", "")
			continue
		}
		var lanes []byte
		for _, lane := range records[i].lanes {
			lanes = append(strconv.AppendInt(lanes, int64(lane), 10), ' ')
		}
		e := records[i].Event
		args.add(e.header(), e.CallerID, e.Type, e.turn(), lanes)
	}
	stayed, err = p.write(ctx, retireScript, args)
	if err = refusalOr(stayed, err); err != nil {
		return "", err
	}
	return stayed, nil
}

// NoteExpired records that a tenant's feed is about to lose events up to a place.
func (s *Store) NoteExpired(ctx context.Context, places map[string]Place) error {
	byPartition := map[*Partition]arguments{}
	for tenant, place := range places {
		p := s.PartitionOf(tenant)
		if byPartition[p] == nil {
			byPartition[p] = newArguments()
		}
		byPartition[p] = append(byPartition[p], tenant, place.String())
	}
	for p, args := range byPartition {
		if _, err := p.write(ctx, noteExpiredScript, args); err != nil {
			return err
		}
	}
	return nil
}

// Hold reports whether this node has the named chore of this partition for the
// next lease. It only spares nodes from doing the same work twice.
func (p *Partition) Hold(ctx context.Context, chore string, lease time.Duration) (bool, error) {
	answer, err := p.write(ctx, holdScript, newArguments(chore, p.turns.key, lease.Milliseconds()))
	return answer == "held", err
}
