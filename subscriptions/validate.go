package subscriptions

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
)

const (
	mostInFlight     = 256
	mostEventTypes   = 500
	mostWildcards    = 10
	mostRetries      = 20
	mostSigning      = 5
	descriptionBytes = 1 << 10
	metadataBytes    = 4 << 10
	lowestRate       = 0.001
	highestRate      = 1_000_000
)

// MostBatchEvents is the most events that one request may carry.
const MostBatchEvents = 1000

func (c *Change) check() error {
	inFlight, rate := c.MaxInFlight.Value, c.RateLimit.Value
	switch {
	case len(c.Description.Value) > descriptionBytes:
		return problem.Invalid("description: may have %d bytes at most", descriptionBytes)
	case sizeOf(c.Metadata.Value) > metadataBytes:
		return problem.Invalid("metadata: may have %d bytes at most", metadataBytes)
	case inFlight != nil && (*inFlight < 1 || *inFlight > mostInFlight):
		return problem.Invalid("max_in_flight: must be 1 to %d", mostInFlight)
	case rate != 0 && (rate < lowestRate || rate > highestRate):
		return problem.Invalid("rate_limit: must be %g to %d attempts a second, or null for none", lowestRate, highestRate)
	}
	if c.Timeout.Value != nil {
		if err := CheckTimeout("timeout", *c.Timeout.Value); err != nil {
			return err
		}
	}
	return cmp.Or(checkPatterns(c.EventTypes.Value), checkSchedule(c.RetrySchedule.Value), checkStatuses(c.RetryStatuses.Value),
		checkSuccesses(c.SuccessStatuses.Value), checkProfileNames(c.Signing.Value), c.Batch.Value.check())
}

func sizeOf(pairs map[string]string) (size int) {
	for name, value := range pairs {
		size += len(name) + len(value) + 1
	}
	return size
}

// CheckTimeout returns an error that names field unless an attempt may be given timeout.
func CheckTimeout(field string, timeout input.Duration) error {
	if d := time.Duration(timeout); d < time.Millisecond || d > outbound.LongestTimeout {
		return problem.Invalid("%s: must be 1ms to 60s", field)
	}
	return nil
}

func checkPatterns(patterns []string) error {
	if len(patterns) > mostEventTypes {
		return problem.Invalid("event_types: may have %d entries at most; a prefix such as invoice.* covers many", mostEventTypes)
	}
	for i, pattern := range patterns {
		field, name := fmt.Sprintf("event_types[%d]", i), strings.ReplaceAll(pattern, "*", "")
		if len(pattern)-len(name) > mostWildcards {
			return problem.Invalid("%s: may have %d * at most", field, mostWildcards)
		}
		if err := input.EventType.Check(field, name); err != nil && pattern != "*" {
			return err
		}
	}
	return nil
}

func checkSchedule(waits []input.Duration) error {
	if len(waits) > mostRetries {
		return problem.Invalid("retry_schedule: may have %d steps at most", mostRetries)
	}
	for i, wait := range waits {
		if d := time.Duration(wait); d < time.Second || d > 24*time.Hour {
			return problem.Invalid("retry_schedule[%d]: must be 1s to 24h", i)
		}
	}
	return nil
}

func checkStatuses(statuses []int) error {
	if len(statuses) > 100 {
		return problem.Invalid("retry_statuses: may have 100 entries at most")
	}
	for i, status := range statuses {
		if status/100 != 4 || status == http.StatusGone {
			return problem.Invalid("retry_statuses[%d]: must be a 4xx status other than 410; 3xx and 5xx are always retried", i)
		}
	}
	return nil
}

func checkSuccesses(statuses []int) error {
	for i, status := range statuses {
		if status/100 != 3 || i >= 100 {
			return problem.Invalid("success_statuses[%d]: must be a 3xx status; a 2xx always means delivered", i)
		}
	}
	return nil
}

func checkProfileNames(names []string) error {
	switch {
	case names != nil && len(names) == 0, len(names) > mostSigning:
		return problem.Invalid("signing: must name 1 to %d profiles", mostSigning)
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names):
		return problem.Invalid("signing: names a profile twice; name it once")
	}
	return nil
}

func (b *Batch) check() error {
	switch {
	case b == nil:
	case b.MaxEvents < 1 || b.MaxEvents > MostBatchEvents:
		return problem.Invalid("batch.max_events: must be 1 to %d", MostBatchEvents)
	case time.Duration(b.MaxWait) > time.Minute:
		return problem.Invalid("batch.max_wait: may be 60s at most")
	}
	return nil
}

func (f Format) check() error {
	switch {
	case !slices.Contains(Bodies, f.Body):
		return problem.Invalid("body: must be envelope, raw, cloudevents, slack, teams or discord")
	case f.Body.IsChat() && f.Batch != Batch{}:
		return problem.Invalid("batch: cannot go with the body %s, which takes one message at a time", f.Body)
	}
	return nil
}
