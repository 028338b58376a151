package schedule

import (
	"cmp"
	"slices"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// The newest delivery that may probe is sought among this many, since ordering keys can rule some out.
const probeChoices = 32

// needsRead reports whether the lane could send something if it asked the database what.
func (l *lane) needsRead(now webhook.Time) bool {
	return l.more && len(l.head) == 0 && !l.blocking && l.vacancies(now) > 0
}

// queries returns what to read for a new head. Due retries go before untried deliveries.
func (l *lane) queries(now webhook.Time) (queries []store.WaitingQuery) {
	stages := []webhook.Stage{webhook.Retrying, webhook.Blocked, webhook.Untried}
	if l.sub.Ordered {
		stages = []webhook.Stage{webhook.Retrying, webhook.Untried}
	}
	limit := len(l.flights) + max(min(8*l.window, longestHead), 2*l.batchSize)
	for _, stage := range stages {
		queries = append(queries, store.WaitingQuery{SubscriptionKey: l.key, Stage: stage, Ordered: l.sub.Ordered, Limit: limit})
	}
	if l.breaker.Open() {
		queries = append(queries, store.WaitingQuery{SubscriptionKey: l.key, Stage: webhook.Untried, Ordered: l.sub.Ordered, Limit: len(l.flights) + probeChoices, LatestBy: now})
	}
	return queries
}

// fill makes a new head from the answers to queries. It returns the deliveries to
// block, and the first that is not due yet, whose Due is zero if there is none.
func (l *lane) fill(queries []store.WaitingQuery, answers [][]store.Waiting, now webhook.Time) (blocks []store.Block, next store.Waiting) {
	var due, latest []store.Waiting
	l.more, l.justRead = false, true
	for i, list := range answers {
		if queries[i].LatestBy != 0 {
			latest = list
			continue
		}
		count := slices.IndexFunc(list, func(w store.Waiting) bool { return !w.IsDue(w.Due, now) })
		if count < 0 {
			count, l.more = len(list), l.more || len(list) == queries[i].Limit
		} else if next.Due == 0 || list[count].Due < next.Due {
			next = list[count]
		}
		due = append(due, list[:count]...)
	}
	for _, w := range due {
		if w.Due == w.Position {
			l.lastRead = max(l.lastRead, w.Position)
		}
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
		l.head = l.chooseProbe(latest)
		l.more = l.more || len(l.head) > 0
	}
	return blocks, next
}

// chooseProbe returns the one delivery to probe with, among the head and the latest
// untried ones. Retries come last, since they may be what opened the breaker.
func (l *lane) chooseProbe(latest []store.Waiting) []store.Waiting {
	var retries, untried []store.Waiting
	for _, w := range l.head {
		if w.Stage == webhook.Retrying {
			retries = append(retries, w)
		} else {
			untried = append(untried, w)
		}
	}
	if i := slices.IndexFunc(retries, func(w store.Waiting) bool { return w.Due == 0 }); i >= 0 {
		return retries[i : i+1] // a replay
	}
	untried = append(untried, slices.DeleteFunc(latest, l.isOutOfTurn)...)
	if len(untried) == 0 {
		return retries[:min(len(retries), 1)]
	}
	byDue := func(a, b store.Waiting) int { return cmp.Compare(a.Due, b.Due) }
	if newest := slices.MaxFunc(untried, byDue); l.breaker.IsNew(newest.Stage, newest.Due) || !l.breaker.OldestNext {
		return []store.Waiting{newest}
	}
	return []store.Waiting{slices.MinFunc(untried, byDue)}
}

// isOutOfTurn reports whether a delivery that was read from the end of the backlog may not go yet.
func (l *lane) isOutOfTurn(w store.Waiting) bool {
	for _, f := range l.flights {
		if f.Position == w.Position || l.sub.Ordered && f.KeyHash == w.KeyHash {
			return true
		}
	}
	return l.sub.Ordered && (w.Behind != 0 || w.KeyHash == 0) // with no key, Behind misses the untried ones ahead of it
}

// firstOfEachKey keeps the earliest delivery of each ordering key that is not in
// flight and, for a batch, those that follow it with no gap. The others are to be
// blocked, so that the next read gets past them.
func (l *lane) firstOfEachKey(due []store.Waiting) (firsts []store.Waiting, blocks []store.Block) {
	placeOf := func(w store.Waiting) webhook.Place { return webhook.Place{Due: w.FirstDue, Position: w.Position} }
	slices.SortFunc(due, func(a, b store.Waiting) int { return placeOf(a).Compare(placeOf(b)) })
	busy, previous, followable := map[int64]bool{}, map[int64]webhook.Position{}, map[webhook.Position]bool{0: true}
	for _, f := range l.flights {
		busy[f.KeyHash] = true
	}
	inBatches := l.batchSize > 0 && !l.breaker.Open() // a probe goes alone, so it must be the first of its key
	for _, w := range due {
		switch {
		case l.flights[w.Position] != nil:
		case !followable[w.Behind] || !followable[previous[w.KeyHash]]:
			blocks = append(blocks, store.Block{Waiting: w, Behind: cmp.Or(w.Behind, previous[w.KeyHash])})
		case !busy[w.KeyHash]: // a delivery that was canceled in flight still holds its key
			firsts, followable[w.Position] = append(firsts, w), inBatches
		}
		previous[w.KeyHash] = w.Position
	}
	return firsts, blocks
}
