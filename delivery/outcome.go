package delivery

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	jitter            = 0.2
	longestRetryAfter = time.Hour
)

// policy is what, beside the reply, decides a delivery's next step.
type policy struct {
	schedule      []input.Duration
	retryStatuses []int
	round         int     // attempts since the schedule started, before this one
	chance        float64 // uniform in [0, 1)
	probe         bool    // the attempt tested an open breaker
}

// outcomeOf says what a reply means, for its delivery and for its endpoint.
func outcomeOf(reply outbound.Reply, p policy, now webhook.Time) schedule.Outcome {
	result := &webhook.Result{Status: webhook.Failed}
	outcome := schedule.Outcome{Result: result, Verdict: verdictOf(reply, p.retryStatuses), TimedOut: reply.Fault == outbound.TimedOut}
	if reply.Status == http.StatusTooManyRequests || reply.Status/100 == 5 {
		outcome.Hold = retryAfter(reply.RetryAfter, now.UTC())
	}
	// A probe's 401, 403 or 404 is retried too, since the endpoint was known to be broken.
	retried := isRetryable(reply, p.retryStatuses) || p.probe && outcome.Verdict == schedule.EndpointFailed

	switch {
	case reply.Status/100 == 2:
		result.Status = webhook.Succeeded
	case reply.Status == http.StatusGone:
		result.Reason, outcome.Gone = webhook.ReasonGone, true
	case reply.Fault == outbound.Refused:
		result.Reason = webhook.ReasonAddressRefused
	case !retried:
		result.Reason = webhook.ReasonRejected
	case p.round >= len(p.schedule):
		result.Reason = webhook.ReasonRetriesExhausted
	default:
		wait := float64(p.schedule[p.round]) * (1 - jitter + 2*jitter*p.chance)
		result.Status, result.RetryAt = webhook.Pending, now.Add(time.Duration(wait))
	}
	return outcome
}

// verdictOf counts 401, 403 and 404 against the endpoint, though they are final,
// so that a bad deploy does not burn the backlog.
func verdictOf(reply outbound.Reply, retryStatuses []int) schedule.Verdict {
	switch status := reply.Status; {
	case status/100 == 2:
		return schedule.Delivered
	case isRetryable(reply, retryStatuses), status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		return schedule.EndpointFailed
	default:
		return schedule.EventFailed
	}
}

// isRetryable judges a reply that is not a success.
func isRetryable(reply outbound.Reply, retryStatuses []int) bool {
	if reply.Status/100 != 4 {
		return reply.Fault != outbound.Refused
	}
	return reply.Status == http.StatusRequestTimeout || reply.Status == http.StatusTooManyRequests || slices.Contains(retryStatuses, reply.Status)
}

// retryAfter reads seconds or an HTTP date. Anything else asks for no wait.
func retryAfter(value string, now time.Time) time.Duration {
	if strings.Trim(value, "0123456789") == "" {
		seconds, _ := strconv.ParseUint(value, 10, 32) // the largest, if it is out of range
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(now), 0), longestRetryAfter)
	}
	return 0
}
