package schedule

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

func TestAHurriedGroupWaitsForTheRestOfTheWindow(t *testing.T) {
	const commitTook = 5 * time.Millisecond
	for name, c := range map[string]struct {
		gathered   int
		committing bool
		wantWait   time.Duration
	}{
		"the whole window":         {32, false, 0},
		"all but a few stragglers": {29, true, 0},
		"a part of it":             {24, false, commitTook},
		"a part, behind a commit":  {6, true, time.Millisecond + commitTook},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := &owner{inbox: make(chan func(), 8), committing: c.committing, commitTook: commitTook}
				o.group()
				if c.committing {
					o.after(time.Millisecond, func() { o.settle(&group{}, nil) })
				}
				started := time.Now()
				for o.hurry(&lane{gathered: c.gathered}, 32); !o.urgent; {
					(<-o.inbox)()
				}
				if waited := time.Since(started); waited != c.wantWait {
					t.Errorf("it waited %s, want %s", waited, c.wantWait)
				}
			})
		})
	}
}

func TestWhatACommitReadsAheadServesOnlyThoseDeliveriesAndOnlyAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, subscriptions.Settings{}, webhook.Health{})
		b.publishMany(10)
		b.wantStarts(1, 2, 3, 4)
		b.gathered = 2
		keys := (&group{landed: []*request{b.requestOf[1], b.requestOf[3]}}).successors()
		if len(keys) != 2 || keys[0].Position != 5 || keys[1].Position != 6 {
			t.Fatalf("the successors are %v", keys)
		}
		ahead := readAhead{[]store.Current{{DeliveryKey: keys[0]}, {DeliveryKey: keys[1]}}, time.Now()}
		if !ahead.answers(keys) || ahead.answers([]webhook.DeliveryKey{keys[0], {Position: 7}}) {
			t.Error("it must answer for its own deliveries, and for no others")
		}
		if time.Sleep(oldestAhead); ahead.answers(keys) {
			t.Error("an old read was used")
		}
	})
}
