package bench

import (
	"errors"
	"testing"
)

func TestCountOutOfOrder(t *testing.T) {
	call := func(sent, answered int) publishCall {
		return publishCall{sent: atMilli(sent), answered: atMilli(answered)}
	}
	inTurn := []publishCall{call(0, 1), call(2, 3), call(4, 5)}
	timedOut := call(0, 1)
	timedOut.err = errors.New("timeout")

	tests := []struct {
		name, flags string
		calls       []publishCall
		arrived     []int
		want        int
	}{
		{"in order", "", inTurn, []int{0, 1, 2}, 0},
		{"the last overtakes two", "", inTurn, []int{2, 0, 1}, 2},
		{"calls that overlap", "", []publishCall{call(0, 3), call(1, 2)}, []int{1, 0}, 0},
		{"a call that may have been accepted after it timed out", "", []publishCall{timedOut, call(2, 3)}, []int{1, 0}, 0},
		{"within a batch", "--batch 3", inTurn, []int{0, 2, 1}, 1},
		{"different keys", "--ordering-keys 2", inTurn, []int{1, 0, 2}, 0},
		{"the same one of two keys", "--ordering-keys 2", inTurn, []int{2, 1, 0}, 1},
		{"different tenants", "--tenants 3", inTurn, []int{2, 1, 0}, 0},
		{"different filtered subscriptions", "--filters 3", inTurn, []int{2, 1, 0}, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			arrivals := make([]arrival, len(tt.arrived))
			for place, event := range tt.arrived {
				arrivals[event] = arrival{event: event, at: atMilli(10 + place)}
			}
			w := workloadOf(t, "--tenants 1 --ordering-keys 1 "+tt.flags)
			if got := countOutOfOrder(w, tt.calls, arrivals); got != tt.want {
				t.Errorf("got %d, want %d", got, tt.want)
			}
		})
	}
}
