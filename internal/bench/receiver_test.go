package bench

import (
	"net/http"
	"testing"
)

func TestReceiverTellsArrivalsApart(t *testing.T) {
	type counts struct{ arrived, retries, duplicates, misrouted int64 }
	type post struct{ event, shard, subscription int }
	tests := []struct {
		name, flags string
		posts       []post
		want        counts
	}{
		{"one event for two subscriptions", "--subs 2", []post{{0, 0, 0}, {0, 0, 1}}, counts{arrived: 2}},
		{"again after a 200", "", []post{{0, 0, 0}, {0, 0, 0}}, counts{arrived: 1, duplicates: 1}},
		{"again after a 500", "--fail 1", []post{{0, 0, 0}, {0, 0, 0}}, counts{arrived: 1, retries: 1}},
		{"past the wrong filter", "--tenants 1 --filters 2", []post{{1, 0, 0}, {1, 1, 0}}, counts{arrived: 1, misrouted: 1}},
		{"an event of another run", "--events 5", []post{{5, 0, 0}}, counts{misrouted: 1}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := workloadOf(t, tt.flags)
			r, err := startReceiver(w)
			if err != nil {
				t.Fatal(err)
			}
			defer r.close()
			for _, p := range tt.posts {
				endpoint := api{client: newClient(nil), baseURL: r.endpointURL(0, p.shard, p.subscription)}
				err := endpoint.call(t.Context(), http.MethodPost, "", newEventMaker(w).event(p.event).data)
				if (err != nil) != (w.Fail == 1) {
					t.Fatalf("with --fail %v, got error %v", w.Fail, err)
				}
			}
			if got := (counts{r.arrived.Load(), r.retries.Load(), r.duplicates.Load(), r.misrouted.Load()}); got != tt.want {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
		})
	}
}
