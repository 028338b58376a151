package bench

import (
	"testing"
	"time"
)

func atMilli(n int) time.Time {
	return time.UnixMilli(int64(n))
}

func TestResultTimesFromFirstPublishToLastArrival(t *testing.T) {
	w := workloadOf(t, "--events 100")
	m := &measurement{workload: w, start: atMilli(0), receiver: &receiver{workload: w, receipts: make([]receipt, w.Events)}}
	for n := range w.Events {
		// Event n is sent at n ms, accepted 1 ms later, and takes n+302 ms to arrive.
		m.calls = append(m.calls, publishCall{events: 1, sent: atMilli(n), answered: atMilli(n + 1)})
		m.receiver.record(&m.receiver.receipts[n], atMilli(2*n+302), true)
	}

	want := result{Driver: pomboDriver, Delivered: 100, AcceptRate: 1000, DeliveryRate: 200, P50: 352, P99: 401}
	if got := m.result(pomboDriver); got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLatencyOfALateEventCountsFromWhenItWasDue(t *testing.T) {
	m := &measurement{workload: workloadOf(t, "--rate 200"), start: atMilli(0)}
	if got, want := m.awaitTurn(t.Context(), 10), atMilli(50); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
