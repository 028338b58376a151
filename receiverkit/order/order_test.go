package order_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/order"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

var (
	payments = order.Rules{order.New: {"pending"}, "pending": {"approved", "declined"}, "approved": {"refunded"}}
	plans    = order.Rules{order.New: {"active"}, "active": {"paused"}, "paused": {"active"}}

	lifeOfAPayment = []string{"pending", "approved", "refunded"}
)

func at(state string, second int64) order.Step {
	return order.Step{State: state, Time: time.Unix(second, 999)}
}

func TestJudge(t *testing.T) {
	for name, c := range map[string]struct {
		rules      order.Rules
		last, next order.Step
		want       order.Verdict
	}{
		"the first step":          {payments, order.Step{}, at("pending", 1), order.Apply},
		"the next step":           {payments, at("pending", 1), at("approved", 2), order.Apply},
		"in the same second":      {payments, at("pending", 1), at("approved", 1), order.Apply},
		"with no time":            {payments, at("pending", 1), order.Step{State: "approved"}, order.Apply},
		"a step skipped":          {payments, at("pending", 1), at("refunded", 3), order.Early},
		"before the first step":   {payments, order.Step{}, at("refunded", 3), order.Early},
		"older":                   {payments, at("approved", 2), at("pending", 1), order.Stale},
		"older, though declared":  {payments, at("pending", 2), at("approved", 1), order.Stale},
		"the same state again":    {payments, at("approved", 2), at("approved", 3), order.Stale},
		"backwards":               {payments, at("approved", 2), at("pending", 3), order.Forbidden},
		"on another branch":       {payments, at("declined", 2), at("refunded", 3), order.Forbidden},
		"an unknown state":        {payments, at("pending", 1), at("lost", 2), order.Forbidden},
		"round a cycle":           {plans, at("active", 1), at("active", 3), order.Early},
		"out of reach of a cycle": {plans, at("active", 1), at("lost", 3), order.Forbidden},
		"no rules, and newer":     {nil, at("a", 1), at("a", 2), order.Apply},
		"no rules, and older":     {nil, at("a", 2), at("b", 1), order.Stale},
	} {
		if got := c.rules.Judge(c.last, c.next); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// ledger records the states that its guard applies to each entity.
type ledger struct {
	t     *testing.T
	store *sqlstore.Store
	guard *order.Guard
	fail  error

	mu      sync.Mutex
	applied map[string][]string
}

func newLedger(t *testing.T, database testkit.Database) *ledger {
	store := database.Store(t)
	guard := testkit.Must(order.NewGuard(t.Context(), store, "payment", payments))
	return &ledger{t: t, store: store, guard: guard, applied: map[string][]string{}}
}

func change(entity string, step order.Step) order.Change {
	event := receiverkit.Event{ID: entity + step.State, Time: step.Time, Data: []byte(`{"a": 1.10}`), Header: http.Header{"Cookie": {"c"}}}
	return order.Change{Event: event, Entity: entity, State: step.State}
}

func (l *ledger) deliver(change order.Change) (verdict order.Verdict, err error) {
	err = l.store.Once(l.t.Context(), change.Event, func(tx *sql.Tx) error {
		verdict, err = l.guard.Apply(l.t.Context(), tx, change, l.apply)
		return err
	})
	return verdict, err
}

func (l *ledger) apply(change order.Change) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fail == nil {
		l.applied[change.Entity] = append(l.applied[change.Entity], change.State)
	}
	return l.fail
}

func (l *ledger) expect(change order.Change, want order.Verdict) {
	l.t.Helper()
	if got, err := l.deliver(change); got != want || err != nil {
		l.t.Fatalf("%s: got %s, %v; want %s", change.State, got, err, want)
	}
}

func (l *ledger) waiting() []order.Change {
	return testkit.Must(l.guard.Waiting(l.t.Context()))
}

func TestEveryOrderOfArrivalHasTheSameResult(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		l := newLedger(t, database)
		for _, secondsApart := range []int{1, 0} {
			for _, arrivals := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
				inTurn, atOnce := fmt.Sprint("in turn", secondsApart, arrivals), fmt.Sprint("at once", secondsApart, arrivals)
				var racing sync.WaitGroup
				for _, i := range arrivals {
					step := at(lifeOfAPayment[i], int64(i*secondsApart))
					testkit.Must(l.deliver(change(inTurn, step)))
					racing.Go(func() { testkit.Must(l.deliver(change(atOnce, step))) })
				}
				racing.Wait()

				for _, entity := range []string{inTurn, atOnce} {
					if !slices.Equal(l.applied[entity], lifeOfAPayment) {
						t.Errorf("%s: applied %q", entity, l.applied[entity])
					}
				}
			}
		}
		if waiting := l.waiting(); len(waiting) != 0 {
			t.Errorf("still waiting: %+v", waiting)
		}
	})
}

func TestAnEarlyChangeOutlastsARestartAndAFailure(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		newLedger(t, database).expect(change("p", at("approved", 2)), order.Early)

		l := newLedger(t, database)
		l.fail = errors.New("boom")
		if _, err := l.deliver(change("p", at("pending", 1))); !errors.Is(err, l.fail) {
			t.Fatalf("got %v", err)
		}
		if got := l.waiting(); len(got) != 1 || string(got[0].Event.Data) != `{"a": 1.10}` || got[0].Event.Header != nil {
			t.Fatalf("waiting: %+v", got)
		}

		l.fail = nil
		l.expect(change("p", at("pending", 1)), order.Apply)
		if want := lifeOfAPayment[:2]; !slices.Equal(l.applied["p"], want) {
			t.Errorf("applied %q, want %q", l.applied["p"], want)
		}
	})
}

func TestChangesThatCannotFollowAreDropped(t *testing.T) {
	l := newLedger(t, testkit.SQLite(t))
	l.expect(change("p", at("pending", 1)), order.Apply)
	l.expect(change("p", at("refunded", 5)), order.Early)
	l.expect(change("p", at("declined", 3)), order.Apply)
	l.expect(change("p", at("approved", 2)), order.Stale)
	l.expect(change("p", at("lost", 4)), order.Forbidden)

	if want := []string{"pending", "declined"}; !slices.Equal(l.applied["p"], want) || len(l.waiting()) != 0 {
		t.Errorf("applied %q, and %+v waiting", l.applied["p"], l.waiting())
	}

	ofAnotherTenant := change("p", at("pending", 1))
	ofAnotherTenant.Event.Tenant = "zeta"
	l.expect(ofAnotherTenant, order.Apply)
}

func TestTheTimesThatSendersGiveAreNeverTakenForNone(t *testing.T) {
	store := testkit.SQLite(t).Store(t)
	guard := testkit.Must(order.NewGuard(t.Context(), store, "payment", nil))
	verifier, sender := testkit.Must(receiverkit.HexHMAC("X-Mac", testkit.Secret)), receivertest.HexHMAC("X-Mac", testkit.Secret)
	judge := func(timestamp string) (verdict order.Verdict, err error) {
		body := `{"timestamp":` + timestamp + `}`
		event := testkit.Must(verifier.Verify(sender.Signed(receivertest.Event{Body: body}).Header, []byte(body), time.Now()))
		err = store.Once(t.Context(), event, func(tx *sql.Tx) (err error) {
			verdict, err = guard.Apply(t.Context(), tx, order.Change{Event: event, Entity: "p1", State: "any"}, func(order.Change) error { return nil })
			return err
		})
		return verdict, err
	}
	if newer, older := testkit.Must(judge("1798900100.5")), testkit.Must(judge("1798900000.5")); newer != order.Apply || older != order.Stale {
		t.Errorf("got %s and %s", newer, older)
	}
	if verdict, err := judge(`"2020-01-01T00:00:00"`); !errors.Is(err, receiverkit.ErrMalformed) {
		t.Errorf("a time with no zone: got %q, %v", verdict, err)
	}
}

func TestMistakesAreRefused(t *testing.T) {
	l := newLedger(t, testkit.SQLite(t))
	if _, err := l.deliver(change("", at("pending", 1))); !errors.Is(err, receiverkit.ErrMalformed) {
		t.Errorf("a change to no entity: got %v", err)
	}
	if _, err := order.NewGuard(t.Context(), l.store, "payment", order.Rules{"pending": {"approved"}}); err == nil {
		t.Error("rules with no first state were accepted")
	}
}
