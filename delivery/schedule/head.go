package schedule

import (
	"cmp"
	"slices"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// needsRead reports whether the lane could send something if it asked the database what.
func (l *lane) needsRead(now webhook.Time) bool {
	return l.more && len(l.head) == 0 && !l.blocking && l.vacancies(now) > 0
}

// queries returns what to read for a new head. Due retries go before untried deliveries.
func (l *lane) queries() (queries []store.WaitingQuery) {
	stages := []webhook.Stage{webhook.Retrying, webhook.Blocked, webhook.Untried}
	if l.sub.Ordered {
		stages = []webhook.Stage{webhook.Retrying, webhook.Untried}
	}
	limit := len(l.flights) + min(8*l.window, longestHead)
	for _, stage := range stages {
		queries = append(queries, store.WaitingQuery{SubscriptionKey: l.key, Stage: stage, Ordered: l.sub.Ordered, Limit: limit})
	}
	return queries
}

// fill makes a new head from the answers to queries. It returns the deliveries to
// block, and the first that is not due yet, whose Due is zero if there is none.
func (l *lane) fill(queries []store.WaitingQuery, answers [][]store.Waiting, now webhook.Time) (blocks []store.Block, next store.Waiting) {
	var due []store.Waiting
	l.more = false
	for i, list := range answers {
		count := slices.IndexFunc(list, func(w store.Waiting) bool { return !w.IsDue(w.Due, now) })
		if count < 0 {
			count, l.more = len(list), l.more || len(list) == queries[i].Limit
		} else if next.Due == 0 || list[count].Due < next.Due {
			next = list[count]
		}
		due = append(due, list[:count]...)
	}
	if l.sub.Ordered {
		due, blocks = l.firstOfEachKey(due)
		l.blocking = len(blocks) > 0
	}
	l.head = slices.DeleteFunc(due, func(w store.Waiting) bool { return l.flights[w.Position] != nil })
	if len(l.head) == 0 && !l.blocking {
		l.more = false // what is left waits for a flight, whose end makes the lane read again
	}
	if l.breaker.Open() {
		slices.SortStableFunc(l.head, func(a, b store.Waiting) int { return cmp.Compare(probeRank(a), probeRank(b)) })
	}
	return blocks, next
}

// probeRank puts replays first. Untried deliveries come before retries, which have
// failed already and may be what opened the breaker.
func probeRank(w store.Waiting) int {
	switch {
	case w.Stage != webhook.Retrying:
		return 1
	case w.Due == 0:
		return 0
	}
	return 2
}

// firstOfEachKey keeps the earliest delivery of each ordering key that is not in
// flight. The others are to be blocked, so that the next read gets past them.
func (l *lane) firstOfEachKey(due []store.Waiting) (firsts []store.Waiting, blocks []store.Block) {
	placeOf := func(w store.Waiting) webhook.Place { return webhook.Place{Due: w.FirstDue, Position: w.Position} }
	slices.SortFunc(due, func(a, b store.Waiting) int { return placeOf(a).Compare(placeOf(b)) })
	busy, earliest := map[int64]bool{}, map[int64]webhook.Position{}
	for _, f := range l.flights {
		busy[f.KeyHash] = true
	}
	for _, w := range due {
		behind := cmp.Or(w.Behind, earliest[w.KeyHash])
		earliest[w.KeyHash] = cmp.Or(earliest[w.KeyHash], w.Position)
		switch {
		case l.flights[w.Position] != nil:
		case behind != 0:
			blocks = append(blocks, store.Block{Waiting: w, Behind: behind})
		case !busy[w.KeyHash]: // a delivery that was canceled in flight still holds its key
			firsts = append(firsts, w)
		}
	}
	return firsts, blocks
}
