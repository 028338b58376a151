package bench

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A result is what one run measured. A delivery counts when its first attempt arrives.
type result struct {
	Driver    string `json:"driver"`
	Delivered int    `json:"delivered"`

	AcceptRate   float64 `json:"accepted_per_s"`
	DeliveryRate float64 `json:"delivered_per_s"` // from the first publish to the last arrival
	P50          float64 `json:"p50_ms"`          // from sending the publish call to the arrival
	P99          float64 `json:"p99_ms"`

	Duplicates    int `json:"duplicates"` // sent again after a 2xx
	FailedReplies int `json:"failed_replies,omitempty"`
	Retries       int `json:"retries,omitempty"` // sent again after a 500

	Missing      int    `json:"missing"` // accepted, and not received within the limit
	Refused      int    `json:"refused"`
	Unpublished  int    `json:"unpublished,omitempty"`
	Misrouted    int    `json:"misrouted,omitempty"`
	OutOfOrder   int    `json:"out_of_order,omitempty"`
	FirstRefusal string `json:"first_refusal,omitempty"`
}

// fault says why the figures cannot be trusted, or is nil.
func (r result) fault() error {
	var faults []string
	note := func(count int, what string) {
		if count > 0 {
			faults = append(faults, fmt.Sprintf("%d %s", count, what))
		}
	}
	note(r.Missing, "deliveries did not arrive within --limit")
	note(r.Unpublished, "events were not published within --limit")
	note(r.Misrouted, "requests reached an endpoint that did not want them")
	note(r.OutOfOrder, "deliveries arrived out of order")
	note(r.Refused, "events were refused, first with "+r.FirstRefusal)
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

func (m *measurement) result(driver string) result {
	published, arrivals := m.tally(), m.receiver.arrivals()
	res := result{
		Driver:        driver,
		Delivered:     len(arrivals),
		AcceptRate:    perSecond(published.accepted, published.took),
		Duplicates:    int(m.receiver.duplicates.Load()),
		FailedReplies: int(m.receiver.failedReplies.Load()),
		Retries:       int(m.receiver.retries.Load()),
		Missing:       max(0, published.accepted*m.workload.Subscriptions-len(arrivals)),
		Refused:       published.refused,
		Unpublished:   m.workload.Events - published.accepted - published.refused,
		Misrouted:     int(m.receiver.misrouted.Load()),
		FirstRefusal:  published.firstRefusal,
	}
	if m.workload.OrderingKeys > 0 {
		res.OutOfOrder = countOutOfOrder(m.workload, m.calls, arrivals)
	}

	var took time.Duration
	latencies := make([]time.Duration, len(arrivals))
	for i, a := range arrivals {
		latencies[i] = a.at.Sub(m.calls[m.workload.callOf(a.event)].sent)
		took = max(took, a.at.Sub(m.start))
	}
	slices.Sort(latencies)
	res.DeliveryRate = perSecond(len(arrivals), took)
	res.P50, res.P99 = percentileMillis(latencies, 50), percentileMillis(latencies, 99)
	return res
}

// A tally sums up the publish calls, in events.
type tally struct {
	accepted, refused int
	firstRefusal      string
	took              time.Duration
}

func (m *measurement) tally() tally {
	var t tally
	for _, call := range m.calls {
		t.took = max(t.took, call.answered.Sub(m.start))
		if call.err == nil {
			t.accepted += call.events
			continue
		}
		if t.refused == 0 {
			t.firstRefusal = call.err.Error()
		}
		t.refused += call.events
	}
	return t
}

func perSecond(count int, took time.Duration) float64 {
	if took <= 0 {
		return 0
	}
	return math.Round(float64(count) / took.Seconds())
}

func percentileMillis(sorted []time.Duration, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	latency := sorted[len(sorted)*percent/100].Round(10 * time.Microsecond)
	return float64(latency) / float64(time.Millisecond)
}
