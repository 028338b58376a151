package delivery

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
)

var (
	replyTime = time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	waits     = []input.Duration{input.Duration(10 * time.Second), input.Duration(time.Minute)}
)

func TestWhatAReplyMeans(t *testing.T) {
	now := webhook.TimeOf(replyTime)
	again := webhook.Result{Status: webhook.Pending, RetryAt: now.Add(10 * time.Second)}
	failed := func(reason webhook.Reason) webhook.Result {
		return webhook.Result{Status: webhook.Failed, Reason: reason}
	}
	endpointFailed, eventFailed := schedule.Outcome{Verdict: schedule.EndpointFailed}, schedule.Outcome{Verdict: schedule.EventFailed}
	for name, c := range map[string]struct {
		reply  outbound.Reply
		result webhook.Result
		want   schedule.Outcome
	}{
		"200":          {outbound.Reply{Status: 200, RetryAfter: "60"}, webhook.Result{Status: webhook.Succeeded}, schedule.Outcome{Verdict: schedule.Delivered}},
		"101":          {outbound.Reply{Status: 101}, again, endpointFailed},
		"302":          {outbound.Reply{Status: 302}, again, endpointFailed},
		"400":          {outbound.Reply{Status: 400}, failed(webhook.ReasonRejected), eventFailed},
		"404":          {outbound.Reply{Status: 404}, failed(webhook.ReasonRejected), endpointFailed},
		"408":          {outbound.Reply{Status: 408}, again, endpointFailed},
		"a listed 409": {outbound.Reply{Status: 409}, again, endpointFailed},
		"410":          {outbound.Reply{Status: 410}, failed(webhook.ReasonGone), schedule.Outcome{Verdict: schedule.EventFailed, Gone: true}},
		"429":          {outbound.Reply{Status: 429, RetryAfter: "60"}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, Hold: time.Minute}},
		"500":          {outbound.Reply{Status: 500, RetryAfter: "60"}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, Hold: time.Minute}},
		"unreachable":  {outbound.Reply{Fault: outbound.Unreachable}, again, endpointFailed},
		"timed out":    {outbound.Reply{Fault: outbound.TimedOut}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, TimedOut: true}},
		"refused":      {outbound.Reply{Fault: outbound.Refused}, failed(webhook.ReasonAddressRefused), eventFailed},
	} {
		c.want.Result = &c.result
		if got := outcomeOf(c.reply, policy{schedule: waits, retryStatuses: []int{409}, chance: 0.5}, now); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v with %+v, want %+v with %+v", name, got, got.Result, c.want, c.result)
		}
	}
}

func TestAProbesRefusalIsRetriedOnlyIfItCountsAgainstTheEndpoint(t *testing.T) {
	for status, want := range map[int]webhook.Status{401: webhook.Pending, 403: webhook.Pending, 404: webhook.Pending, 400: webhook.Failed, 410: webhook.Failed} {
		if got := outcomeOf(outbound.Reply{Status: status}, policy{schedule: waits, probe: true}, 0).Result.Status; got != want {
			t.Errorf("%d: got %s, want %s", status, got, want)
		}
	}
}

func TestTheScheduleWithItsJitter(t *testing.T) {
	for _, c := range []struct {
		round  int
		chance float64
		want   time.Duration
	}{{0, 0, 8 * time.Second}, {0, 1, 12 * time.Second}, {1, 0.25, 54 * time.Second}, {2, 0.5, 0}} {
		got := outcomeOf(outbound.Reply{Status: 500}, policy{schedule: waits, round: c.round, chance: c.chance}, 0).Result
		if got.RetryAt.Sub(0).Round(time.Millisecond) != c.want || (got.Status == webhook.Failed) != (c.want == 0) {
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
