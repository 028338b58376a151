package subscriptions

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
)

const (
	mostInFlight     = 256
	mostEventTypes   = 500
	mostRetries      = 20
	mostHeaders      = 20
	descriptionBytes = 1 << 10
	metadataBytes    = 4 << 10
	headerBytes      = 8 << 10
	lowestRate       = 0.001
	highestRate      = 1_000_000
)

func (c *Change) check() error {
	body, inFlight, rate := c.Body.Value, c.MaxInFlight.Value, c.RateLimit.Value
	switch {
	case len(c.Description.Value) > descriptionBytes:
		return problem.Invalid("description: may have %d bytes at most", descriptionBytes)
	case sizeOf(c.Metadata.Value) > metadataBytes:
		return problem.Invalid("metadata: may have %d bytes at most", metadataBytes)
	case body != "" && body != Envelope && body != Raw:
		return problem.Invalid("body: must be %q or %q", Envelope, Raw)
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
	return cmp.Or(checkPatterns(c.EventTypes.Value), checkSchedule(c.RetrySchedule.Value), checkStatuses(c.RetryStatuses.Value))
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
		field, name := fmt.Sprintf("event_types[%d]", i), strings.TrimSuffix(pattern, "*")
		if strings.Contains(name, "*") {
			return problem.Invalid("%s: a * may stand only at the end, as in invoice.*", field)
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

// ourHeaders are pombo's own, and those that govern the connection. net/http
// would send a request with an idempotency key again on its own.
var ourHeaders = []string{
	"Content-Type", "User-Agent", "X-Signature", "X-Timestamp", "X-Attempt", "Webhook-Id", "Webhook-Timestamp", "Webhook-Signature",
	"Host", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Keep-Alive", "Upgrade", "Te", "Trailer", "Expect",
	"Proxy-Authorization", "Proxy-Connection", "Idempotency-Key", "X-Idempotency-Key",
}

// CheckHeaderName returns an error that names field unless name is free for use.
func CheckHeaderName(field, name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return problem.Invalid("%s: %.60q is not a header name", field, name)
	}
	if slices.Contains(ourHeaders, http.CanonicalHeaderKey(name)) {
		return problem.Invalid("%s: %s is pombo's to set", field, name)
	}
	return nil
}

// normalHeaders never quotes a value: those are secrets.
func normalHeaders(given map[string]string, signatureHeader string) (map[string]string, error) {
	if len(given) > mostHeaders || sizeOf(given) > headerBytes {
		return nil, problem.Invalid("headers: may have %d headers and %d bytes at most", mostHeaders, headerBytes)
	}
	headers := map[string]string{}
	for name, value := range given {
		if err := CheckHeaderName("headers", name); err != nil {
			return nil, err
		}
		name, value = http.CanonicalHeaderKey(name), strings.Trim(value, " \t")
		_, twice := headers[name]
		switch {
		case name == signatureHeader:
			return nil, problem.Invalid("headers: %s is pombo's to set", name)
		case twice:
			return nil, problem.Invalid("headers: %s is given twice; give it once", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, problem.Invalid("headers: the value of %s has a line break or another control character", name)
		}
		headers[name] = value
	}
	return headers, nil
}
