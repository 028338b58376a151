package delivery

import (
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	jitter            = 0.2
	longestRetryAfter = time.Hour
)

// policy is what, beside the reply, decides a delivery's next step.
type policy struct {
	schedule []input.Duration
	*subscriptions.Settings
	round  int     // attempts since the schedule started, before this one
	events int     // in the request
	chance float64 // uniform in [0, 1)
	probe  bool    // the attempt tested an open breaker
}

// outcomeOf says what a reply means, for its deliveries and for its endpoint.
func outcomeOf(reply outbound.Reply, p policy, now webhook.Time) (webhook.Result, schedule.Outcome) {
	result := webhook.Result{Status: webhook.Failed}
	outcome := schedule.Outcome{Verdict: p.verdictOf(reply), TimedOut: reply.Fault == outbound.TimedOut}
	if reply.Status == http.StatusTooManyRequests || reply.Status/100 == 5 {
		outcome.Hold = min(reply.Wait(now.UTC()), longestRetryAfter)
	}
	// A probe's 401, 403 or 404 is retried too, since the endpoint was known to be broken.
	retried := p.isRetryable(reply) || p.probe && outcome.Verdict == schedule.EndpointFailed

	switch {
	case outcome.Verdict == schedule.Delivered:
		result.Status = webhook.Succeeded
	case reply.Status == http.StatusGone:
		result.Reason, outcome.Gone = webhook.ReasonGone, true
	case reply.Fault == outbound.Refused:
		result.Reason = webhook.ReasonAddressRefused
	case p.events > 1 && reply.Status == http.StatusRequestEntityTooLarge:
		result.Status, result.RetryAt, result.SameRound, outcome.TooLarge = webhook.Pending, now, true, true
	case retried && p.round < len(p.schedule):
		wait := float64(p.schedule[p.round]) * (1 - jitter + 2*jitter*p.chance)
		result.Status, result.RetryAt = webhook.Pending, now.Add(time.Duration(wait))
	case p.events > 1:
		// One of the events may be to blame, so none fails for good until it has failed alone.
		result.Status, result.RetryAt = webhook.Pending, now
	case retried:
		result.Reason = webhook.ReasonRetriesExhausted
	default:
		result.Reason = webhook.ReasonRejected
	}
	return result, outcome
}

// verdictOf counts 401, 403 and 404 against the endpoint, though they are final,
// so that a bad deploy does not burn the backlog.
func (p policy) verdictOf(reply outbound.Reply) schedule.Verdict {
	switch status := reply.Status; {
	case p.IsSuccess(status):
		return schedule.Delivered
	case p.isRetryable(reply), status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		return schedule.EndpointFailed
	default:
		return schedule.EventFailed
	}
}

// isRetryable judges a reply that is not a success.
func (p policy) isRetryable(reply outbound.Reply) bool {
	if reply.Status/100 != 4 {
		return reply.Fault != outbound.Refused
	}
	return reply.Status == http.StatusRequestTimeout || reply.Status == http.StatusTooManyRequests || slices.Contains(p.RetryStatuses, reply.Status)
}
