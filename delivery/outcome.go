package delivery

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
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
}

// resultOf says what a reply means.
func resultOf(reply outbound.Reply, attempt *store.Attempt, p policy) *store.Result {
	result := &store.Result{Attempt: attempt, TimedOut: reply.Fault == outbound.TimedOut}
	fail := func(why history.Reason) { result.Outcome, attempt.Verdict = store.Failed, string(why) }
	if reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable {
		result.Hold = retryAfter(reply.RetryAfter, attempt.StartedAt.Add(attempt.Duration))
	}

	switch {
	case reply.Status/100 == 2:
		result.Outcome = store.Succeeded
	case reply.Status == http.StatusGone:
		fail(history.Gone)
		result.Gone = true
	case reply.Fault == outbound.Refused:
		fail(history.AddressRefused)
	case !isRetryable(reply, p.retryStatuses):
		fail(history.Rejected)
	case p.round >= len(p.schedule):
		fail(history.RetriesExhausted)
	default:
		result.Outcome = store.Again
		result.Wait = time.Duration(float64(p.schedule[p.round]) * (1 - jitter + 2*jitter*p.chance))
	}
	return result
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
