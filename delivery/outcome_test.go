package delivery

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
)

var (
	replyTime = time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	schedule  = []input.Duration{input.Duration(10 * time.Second), input.Duration(time.Minute)}
)

func TestWhatAReplyMeans(t *testing.T) {
	again := store.Result{Outcome: store.Again, Wait: 10 * time.Second}
	failed := store.Result{Outcome: store.Failed}
	for name, c := range map[string]struct {
		reply  outbound.Reply
		want   store.Result
		health error
	}{
		"200":          {outbound.Reply{Status: 200, RetryAfter: "60"}, store.Result{Outcome: store.Succeeded}, nil},
		"101":          {outbound.Reply{Status: 101}, again, errEndpoint},
		"302":          {outbound.Reply{Status: 302}, again, errEndpoint},
		"400":          {outbound.Reply{Status: 400}, failed, errEvent},
		"404":          {outbound.Reply{Status: 404}, failed, errEndpoint},
		"408":          {outbound.Reply{Status: 408}, again, errEndpoint},
		"a listed 409": {outbound.Reply{Status: 409}, again, errEndpoint},
		"410":          {outbound.Reply{Status: 410}, store.Result{Outcome: store.Failed, Gone: true}, errEvent},
		"429":          {outbound.Reply{Status: 429, RetryAfter: "60"}, store.Result{Outcome: store.Again, Wait: again.Wait, Hold: time.Minute}, errEndpoint},
		"500":          {outbound.Reply{Status: 500, RetryAfter: "60"}, again, errEndpoint},
		"unreachable":  {outbound.Reply{Fault: outbound.Unreachable}, again, errEndpoint},
		"timed out":    {outbound.Reply{Fault: outbound.TimedOut}, store.Result{Outcome: store.Again, Wait: again.Wait, TimedOut: true}, errEndpoint},
		"refused":      {outbound.Reply{Fault: outbound.Refused}, failed, errEvent},
	} {
		c.want.Attempt = &store.Attempt{StartedAt: replyTime}
		p := policy{schedule: schedule, retryStatuses: []int{409}, chance: 0.5}
		if got := resultOf(c.reply, c.want.Attempt, p); *got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if got := healthOf(c.reply, p.retryStatuses); !errors.Is(got, c.health) {
			t.Errorf("%s: got the health %v, want %v", name, got, c.health)
		}
	}
}

func TestTheScheduleWithItsJitter(t *testing.T) {
	for _, c := range []struct {
		round  int
		chance float64
		want   time.Duration
	}{{0, 0, 8 * time.Second}, {0, 1, 12 * time.Second}, {1, 0.25, 54 * time.Second}, {2, 0.5, 0}} {
		got := resultOf(outbound.Reply{Status: 500}, &store.Attempt{}, policy{schedule: schedule, round: c.round, chance: c.chance})
		if got.Wait.Round(time.Millisecond) != c.want || (got.Outcome == store.Failed) != (c.want == 0) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

var retryAfters = map[string]time.Duration{
	"120": 2 * time.Minute, "007": 7 * time.Second, "3601": time.Hour, "99999999999999999999": time.Hour,
	replyTime.Add(time.Minute).Format(http.TimeFormat):   time.Minute,
	replyTime.Add(time.Minute).Format(time.ANSIC):        time.Minute,
	replyTime.AddDate(900, 0, 0).Format(http.TimeFormat): time.Hour,
	replyTime.Add(-time.Minute).Format(http.TimeFormat):  0,
	"": 0, "soon": 0, "-5": 0, "1.5": 0, "5s": 0, "99999999999999999999 or so": 0,
}

func TestRetryAfter(t *testing.T) {
	for value, want := range retryAfters {
		if got := retryAfter(value, replyTime); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

func FuzzRetryAfter(f *testing.F) {
	for value := range retryAfters {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if got := retryAfter(value, replyTime); got < 0 || got > time.Hour {
			t.Fatalf("got %v", got)
		}
	})
}

func TestABreakerTripsOncePerRunOfFailures(t *testing.T) {
	b := newBreakers(3)
	lane, edited := &store.Claim{Version: 1}, &store.Claim{Version: 2}
	for i, step := range []struct {
		claim  *store.Claim
		health error
		trip   bool
	}{
		{lane, errEndpoint, false}, {lane, errEndpoint, false}, {lane, nil, false},
		{lane, errEndpoint, false}, {lane, errEvent, false}, {lane, errEndpoint, false}, {edited, errEndpoint, false},
		{lane, errEndpoint, true}, {lane, errEndpoint, false},
	} {
		if got := b.note(step.claim, step.health); got != step.trip {
			t.Fatalf("step %d: got %v", i, got)
		}
	}
}
