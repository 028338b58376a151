package delivery

import (
	"reflect"
	"testing"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

var (
	replyTime = time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	settings  = &subscriptions.Settings{RetryStatuses: []int{409}, SuccessStatuses: []int{303}}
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
		"200":           {outbound.Reply{Status: 200, RetryAfter: "60"}, webhook.Result{Status: webhook.Succeeded}, schedule.Outcome{Verdict: schedule.Delivered}},
		"101":           {outbound.Reply{Status: 101}, again, endpointFailed},
		"302":           {outbound.Reply{Status: 302}, again, endpointFailed},
		"a listed 303":  {outbound.Reply{Status: 303}, webhook.Result{Status: webhook.Succeeded}, schedule.Outcome{Verdict: schedule.Delivered}},
		"502 for a day": {outbound.Reply{Status: 502, RetryAfter: "86400"}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, Hold: time.Hour}},
		"400":           {outbound.Reply{Status: 400}, failed(webhook.ReasonRejected), eventFailed},
		"404":           {outbound.Reply{Status: 404}, failed(webhook.ReasonRejected), endpointFailed},
		"408":           {outbound.Reply{Status: 408}, again, endpointFailed},
		"a listed 409":  {outbound.Reply{Status: 409}, again, endpointFailed},
		"410":           {outbound.Reply{Status: 410}, failed(webhook.ReasonGone), schedule.Outcome{Verdict: schedule.EventFailed, Gone: true}},
		"429":           {outbound.Reply{Status: 429, RetryAfter: "60"}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, Hold: time.Minute}},
		"500":           {outbound.Reply{Status: 500, RetryAfter: "60"}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, Hold: time.Minute}},
		"unreachable":   {outbound.Reply{Fault: outbound.Unreachable}, again, endpointFailed},
		"timed out":     {outbound.Reply{Fault: outbound.TimedOut}, again, schedule.Outcome{Verdict: schedule.EndpointFailed, TimedOut: true}},
		"refused":       {outbound.Reply{Fault: outbound.Refused}, failed(webhook.ReasonAddressRefused), eventFailed},
	} {
		if result, got := outcomeOf(c.reply, policy{schedule: waits, Settings: settings, chance: 0.5}, now); !reflect.DeepEqual(got, c.want) || !reflect.DeepEqual(result, c.result) {
			t.Errorf("%s: got %+v with %+v, want %+v with %+v", name, got, result, c.want, c.result)
		}
	}
}

func TestAProbesRefusalIsRetriedOnlyIfItCountsAgainstTheEndpoint(t *testing.T) {
	for status, want := range map[int]webhook.Status{401: webhook.Pending, 403: webhook.Pending, 404: webhook.Pending, 400: webhook.Failed, 410: webhook.Failed} {
		if got, _ := outcomeOf(outbound.Reply{Status: status}, policy{schedule: waits, Settings: settings, probe: true}, 0); got.Status != want {
			t.Errorf("%d: got %s, want %s", status, got.Status, want)
		}
	}
}

func TestTheScheduleWithItsJitter(t *testing.T) {
	for _, c := range []struct {
		round  int
		chance float64
		want   time.Duration
	}{{0, 0, 8 * time.Second}, {0, 1, 12 * time.Second}, {1, 0.25, 54 * time.Second}, {2, 0.5, 0}} {
		got, _ := outcomeOf(outbound.Reply{Status: 500}, policy{schedule: waits, Settings: settings, round: c.round, chance: c.chance}, 0)
		if got.RetryAt.Sub(0).Round(time.Millisecond) != c.want || (got.Status == webhook.Failed) != (c.want == 0) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestNoEventOfABatchFailsForGoodUntilItIsAlone(t *testing.T) {
	for status, sameRound := range map[int]bool{400: false, 404: false, 413: true, 500: false} {
		got, outcome := outcomeOf(outbound.Reply{Status: status}, policy{Settings: settings, events: 2}, 7)
		if got.Status != webhook.Pending || got.RetryAt != 7 || got.SameRound != sameRound || outcome.TooLarge != sameRound {
			t.Errorf("%d: got %+v with %+v", status, got, outcome)
		}
	}
}
