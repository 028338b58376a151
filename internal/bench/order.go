package bench

import (
	"slices"
	"time"
)

// A stream is the deliveries that an ordered sender must keep in order.
type stream struct {
	tenant, orderingKey, shard, subscription int
}

// countOutOfOrder counts the deliveries that were overtaken by a later event of their stream.
func countOutOfOrder(w workload, calls []publishCall, arrivals []arrival) int {
	streams := map[stream][]arrival{}
	for _, a := range arrivals {
		s := stream{w.tenantOf(a.event), w.orderingKeyOf(a.event), w.shardOf(a.event), a.subscription}
		streams[s] = append(streams[s], a)
	}
	count := 0
	for _, arrivals := range streams {
		count += countOvertaken(w, calls, arrivals)
	}
	return count
}

// countOvertaken looks at one stream. An event is later than another if it
// follows it in a batch, or was sent after the other was accepted. Calls that
// overlap may be accepted either way round, so they prove nothing.
func countOvertaken(w workload, calls []publishCall, arrivals []arrival) int {
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.at.Compare(b.at) })
	var latestSent time.Time
	latestOfCall := map[int]int{}
	count := 0
	for _, a := range arrivals {
		n := w.callOf(a.event)
		call := calls[n]
		if a.event < latestOfCall[n] || call.err == nil && call.answered.Before(latestSent) {
			count++
		}
		latestOfCall[n] = max(latestOfCall[n], a.event)
		if call.sent.After(latestSent) {
			latestSent = call.sent
		}
	}
	return count
}
