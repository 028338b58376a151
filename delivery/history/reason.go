package history

import (
	"time"

	"github.com/pombo/pombo/internal/store"
)

// Reason says why a delivery waits, failed or was canceled.
type Reason string

// Why a delivery waits.
const (
	Sending        Reason = "sending"
	Queued         Reason = "queued"
	Scheduled      Reason = "scheduled"
	RetryScheduled Reason = "retry_scheduled"
	Held           Reason = "held"
	BreakerOpen    Reason = "breaker_open"
	Paused         Reason = "paused"
	RateLimited    Reason = "rate_limited"
	Ordering       Reason = "ordering"
)

// Why a delivery failed or was canceled.
const (
	Rejected             Reason = "rejected"
	Gone                 Reason = "gone"
	AddressRefused       Reason = "address_refused"
	RetriesExhausted     Reason = "retries_exhausted"
	SubscriptionDisabled Reason = "subscription_disabled"
	SubscriptionDeleted  Reason = "subscription_deleted"
	EventErased          Reason = "event_erased"
	Canceled             Reason = "canceled"
)

var explanations = map[Reason]string{
	Sending:        "An attempt is under way.",
	Queued:         "It goes as soon as the subscription has room, after its earlier deliveries.",
	Scheduled:      "The event was published for a later time.",
	RetryScheduled: "The last attempt failed, and another is scheduled. Replay it to send it now.",
	Held:           "The endpoint asked for a break with Retry-After, or the sender cannot make requests just now. Waiting uses no attempts.",
	BreakerOpen:    "The endpoint keeps failing, so deliveries are held while single ones probe it. Once it is mended, resume the subscription to send them now.",
	Paused:         "The subscription is paused. Resume it to send this.",
	RateLimited:    "It waits its turn under the subscription's rate limit.",
	Ordering:       "An earlier event with the same ordering key has yet to finish. Cancel that one to let this through.",

	Rejected:             "The endpoint answered with a 4xx status, which is final. Mend the endpoint, then replay.",
	Gone:                 "The endpoint answered 410 Gone, which disabled the subscription. Resume it, then replay.",
	AddressRefused:       "The URL leads to an address that webhooks may not be sent to. Change the URL, then replay.",
	RetriesExhausted:     "Every attempt in the retry schedule failed. Mend the endpoint, then replay.",
	SubscriptionDisabled: "The subscription was disabled while this waited. Resume it, then replay.",
	SubscriptionDeleted:  "The subscription was deleted while this waited.",
	EventErased:          "The event was erased while this waited.",
	Canceled:             "It was canceled. Replay it to send it after all.",
}

// whyWaiting returns what a pending delivery waits for longest, and until when,
// if that is known. round counts its attempts since its schedule started.
func whyWaiting(d *store.Delivery, round int, lane store.LaneState, now time.Time) (Reason, time.Time) {
	switch {
	case d.Spot == store.InFlight:
		return Sending, time.Time{}
	case lane.Status == store.Paused:
		return Paused, time.Time{}
	case d.Spot == store.InLine:
		return Ordering, time.Time{}
	}

	reason, until := Queued, now
	later := func(r Reason, at store.Millis) {
		if at.Time().After(until) {
			reason, until = r, at.Time()
		}
	}
	if lane.Rate > 0 {
		reason = RateLimited
	}
	if lane.Breaker != nil {
		reason = BreakerOpen
	}
	switch {
	case round > 0:
		later(RetryScheduled, d.Due)
	case d.Spot == store.InBacklog:
		later(Scheduled, d.Due)
	}
	if lane.Breaker != nil && (!lane.Breaker.Free || d.Spot != store.InBacklog) {
		later(BreakerOpen, lane.Breaker.ProbeAt)
	}
	later(Held, lane.Hold)
	return reason, until.Truncate(time.Millisecond)
}
