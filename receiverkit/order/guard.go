package order

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

// Change is an event that moves an entity to a state. The event's Time orders it.
type Change struct {
	Event  receiverkit.Event // a change that has waited comes back without its Header
	Entity string            // such as a payment's id; distinct for each source and tenant
	State  string
}

// step drops what the database would, so that a time never differs from itself.
func (c Change) step() Step {
	return Step{State: c.State, Time: c.Event.Time.Truncate(time.Microsecond)}
}

// Guard applies the changes to one kind of entity in order.
type Guard struct {
	store *sqlstore.Store
	kind  string
	rules Rules
}

// NewGuard returns the guard for a kind of entity, such as "payment", creating its table if it is missing.
func NewGuard(ctx context.Context, store *sqlstore.Store, kind string, rules Rules) (*Guard, error) {
	if len(rules) > 0 && len(rules[New]) == 0 {
		return nil, fmt.Errorf("the rules for %s allow no first state: list them under order.New", kind)
	}
	if err := store.CreateSchema(ctx, schema...); err != nil {
		return nil, err
	}
	return &Guard{store: store, kind: kind, rules: rules}, nil
}

// Apply judges a change and returns the verdict, none of which is an error. It calls apply for the
// change if it is the next step, and then for each early change whose turn has come. Run it in the
// transaction that the store's Once provides; other changes to the entity wait for that to end.
func (g *Guard) Apply(ctx context.Context, tx *sql.Tx, change Change, apply func(Change) error) (Verdict, error) {
	if change.Entity == "" {
		return "", fmt.Errorf("%w: it names no %s", receiverkit.ErrMalformed, g.kind)
	}
	if change.Event.Time.IsZero() && change.Event.UnreadTime != "" {
		return "", fmt.Errorf("%w: its time, %.60q, cannot be read or has no zone, so it cannot be ordered; set Event.Time yourself",
			receiverkit.ErrMalformed, change.Event.UnreadTime)
	}
	entity, err := g.lock(ctx, tx, change)
	if err != nil {
		return "", fmt.Errorf("load %s %q: %w", g.kind, change.Entity, err)
	}

	verdict, due := entity.accept(g.rules, change)
	for _, change := range due {
		if err := apply(change); err != nil {
			return "", err
		}
	}
	if err := g.save(ctx, tx, entity); err != nil {
		return "", fmt.Errorf("save %s %q: %w", g.kind, change.Entity, err)
	}
	return verdict, nil
}

// entity is what a Guard knows about one payment, order or the like.
type entity struct {
	key     string
	last    Step
	waiting []Change // oldest first
}

// accept moves the entity as far as change allows, and returns the changes to apply, in order.
func (e *entity) accept(rules Rules, change Change) (verdict Verdict, due []Change) {
	is := func(verdict Verdict) func(Change) bool {
		return func(c Change) bool { return rules.Judge(e.last, c.step()) == verdict }
	}
	verdict = rules.Judge(e.last, change.step())
	if !slices.ContainsFunc(e.waiting, func(c Change) bool { return c.Event.ID == change.Event.ID }) {
		e.waiting = append(e.waiting, change)
		slices.SortStableFunc(e.waiting, func(a, b Change) int { return a.Event.Time.Compare(b.Event.Time) })
	}

	for next := slices.IndexFunc(e.waiting, is(Apply)); next >= 0; next = slices.IndexFunc(e.waiting, is(Apply)) {
		due = append(due, e.waiting[next])
		e.advance(e.waiting[next].step())
		e.waiting = slices.Delete(e.waiting, next, next+1)
	}
	e.waiting = slices.DeleteFunc(e.waiting, func(c Change) bool { return !is(Early)(c) })
	return verdict, due
}

// advance keeps the last known time through a step that has none.
func (e *entity) advance(to Step) {
	e.last.State = to.State
	if !to.Time.IsZero() {
		e.last.Time = to.Time
	}
}
