package history

import (
	"time"

	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

var explanations = map[webhook.Reason]string{
	webhook.ReasonSending:        "An attempt is under way.",
	webhook.ReasonQueued:         "It goes as soon as the subscription has room, after its earlier deliveries.",
	webhook.ReasonScheduled:      "The event was published for a later time.",
	webhook.ReasonRetryScheduled: "The last attempt failed, and another is scheduled. Replay it to send it now.",
	webhook.ReasonHeld:           "The endpoint asked for a break with Retry-After, or the sender cannot make requests just now. Waiting uses no attempts.",
	webhook.ReasonBreakerOpen:    "The endpoint keeps failing, so deliveries are held while single ones probe it. Once it is mended, resume the subscription to send them now.",
	webhook.ReasonPaused:         "The subscription is paused. Resume it to send this.",
	webhook.ReasonRateLimited:    "It waits its turn under the subscription's rate limit.",
	webhook.ReasonOrdering:       "An earlier event with the same ordering key has yet to finish. Cancel that one to let this through.",
	webhook.ReasonBatching:       "It waits for more events to fill its batch.",

	webhook.ReasonFilterFailed:         "The filter could not judge this event. Mend the filter, then replay.",
	webhook.ReasonTransformFailed:      "The transform failed on this event, so nothing was sent. Mend the transform, then replay.",
	webhook.ReasonNotWanted:            "The filter had failed on this event, and on a replay it did not match.",
	webhook.ReasonRejected:             "The endpoint answered with a 4xx status, which is final. Mend the endpoint, then replay.",
	webhook.ReasonGone:                 "The endpoint answered 410 Gone, which disabled the subscription. Resume it, then replay.",
	webhook.ReasonAddressRefused:       "The URL leads to an address that webhooks may not be sent to. Change the URL, then replay.",
	webhook.ReasonRetriesExhausted:     "Every attempt in the retry schedule failed. Mend the endpoint, then replay.",
	webhook.ReasonSubscriptionDisabled: "The subscription was disabled while this waited. Resume it, then replay.",
	webhook.ReasonSubscriptionDeleted:  "The subscription was deleted while this waited.",
	webhook.ReasonEventErased:          "The event was erased while this waited.",
	webhook.ReasonCanceled:             "It was canceled. Replay it to send it after all.",
}

const redirectAdvice = "Redirects are never followed. Change the URL, or if that status means delivered, add it to success_statuses."

// whyWaiting returns what a pending delivery that is not in flight waits for longest,
// and until when, if that is known. sub is nil once the subscription is deleted.
func whyWaiting(d *webhook.Delivery, state webhook.Subscription, sub *subscriptions.Subscription, now webhook.Time) (reason webhook.Reason, until webhook.Time) {
	switch {
	case sub == nil:
		return webhook.ReasonQueued, 0
	case state.Status == webhook.Paused:
		return webhook.ReasonPaused, 0
	case d.Stage == webhook.Blocked && sub.Ordered:
		return webhook.ReasonOrdering, 0
	}

	breaker := state.Health.Breaker
	reason, until = webhook.ReasonQueued, now
	later := func(r webhook.Reason, at webhook.Time) {
		if at > until {
			reason, until = r, at
		}
	}
	if sub.RateLimit > 0 {
		reason = webhook.ReasonRateLimited
	}
	if breaker.Open() {
		reason = webhook.ReasonBreakerOpen
	}
	if d.Stage == webhook.Retrying {
		later(webhook.ReasonRetryScheduled, d.Due)
	} else {
		later(webhook.ReasonScheduled, d.Due)
		if reason != webhook.ReasonScheduled {
			later(webhook.ReasonBatching, d.Due.Add(time.Duration(sub.Batch.MaxWait)))
		}
	}
	later(webhook.ReasonBreakerOpen, breaker.ProbeTime(d))
	later(webhook.ReasonHeld, state.Health.HeldUntil)
	return reason, until
}
