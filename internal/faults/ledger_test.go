package faults

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	orderingKeys  = 32
	refuseEvery   = 499                    // the first attempt of one event in so many gets a 500
	earliestRetry = 800 * time.Millisecond // a wait of 1s, less its jitter
	answerDelay   = 40 * time.Millisecond  // so that a fault finds attempts in flight
)

// A stream is one tenant's events, numbered from 0, and its one subscription.
type stream struct {
	tenant   string
	ordered  bool
	named    bool // its events have ids, and are repeated until they are accepted
	byOutbox bool // it inserts rows, and a commit stands for a 202

	entries            []entry
	accepted, received int
	latest             int // the highest number that has arrived
	lastArrival        time.Time
}

type entry struct {
	accepted, received bool
	attempt            int // of its latest arrival
	period             int // of its latest arrival
	refused            time.Time
}

// envelope is what the harness reads of a webhook's body.
type envelope struct {
	Tenant string `json:"tenant"`
	Number int    `json:"data"`
}

// duplicates are arrivals after an event's first.
type duplicates struct {
	unrecorded int // the store never learnt of the earlier attempt
	timedOut   int // the store has the earlier attempt as one that got no answer
}

// A period runs from before one fault until before the next.
type period struct {
	duplicates map[*stream]*duplicates // by when the earlier arrival came
	stall      time.Duration           // the longest that a stream had no arrival, until events flowed again
}

// The ledger is the harness's own record of what was accepted and what arrived.
// It is also the endpoint of every subscription.
type ledger struct {
	mutex    sync.Mutex
	streams  map[string]*stream
	periods  []period
	watching bool // for stalls
	breaches []string
}

// reserve returns the first of count new numbers.
func (l *ledger) reserve(s *stream, count int) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s.entries = append(s.entries, make([]entry, count)...)
	return len(s.entries) - count
}

func (l *ledger) accept(s *stream, first, count int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for number := first; number < first+count; number++ {
		s.entries[number].accepted = true
	}
	s.accepted += count
}

func (l *ledger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		envelope
		Events []envelope `json:"events"`
	}
	if json.UnmarshalRead(r.Body, &body) != nil { // cut off by a kill
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	if body.Events == nil {
		body.Events = []envelope{body.envelope}
	}
	attempt, _ := strconv.Atoi(r.Header.Get("X-Attempt"))
	status := l.answer(body.Events, attempt)
	time.Sleep(answerDelay)
	w.WriteHeader(status)
}

func (l *ledger) answer(events []envelope, attempt int) (status int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s := l.streams[events[0].Tenant]
	if p := &l.periods[len(l.periods)-1]; l.watching {
		p.stall = max(p.stall, time.Since(s.lastArrival))
	}
	s.latest, s.lastArrival = max(s.latest, events[len(events)-1].Number), time.Now()
	for _, event := range events {
		if e := &s.entries[event.Number]; attempt == 1 && event.Number%refuseEvery == 0 {
			if e.refused.IsZero() {
				e.refused = time.Now()
			}
			return http.StatusInternalServerError
		}
	}
	for _, event := range events {
		l.receive(s, event, attempt)
	}
	return http.StatusOK
}

func (l *ledger) receive(s *stream, event envelope, attempt int) {
	e := &s.entries[event.Number]
	switch earlier := event.Number - orderingKeys; {
	case e.received && attempt > e.attempt:
		l.periods[e.period].duplicates[s].timedOut++
	case e.received:
		l.periods[e.period].duplicates[s].unrecorded++
	case time.Since(e.refused) < earliestRetry:
		l.breaches = append(l.breaches, fmt.Sprintf("%v was retried after only %v", event, time.Since(e.refused)))
	case s.ordered && earlier >= 0 && !s.entries[earlier].received:
		l.breaches = append(l.breaches, fmt.Sprintf("%v arrived before %d, which has the same key", event, earlier))
	}
	if !e.received {
		s.received++
	}
	e.received, e.attempt, e.period = true, attempt, len(l.periods)-1
}

func (l *ledger) startPeriod() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	p := period{duplicates: map[*stream]*duplicates{}}
	for _, s := range l.streams {
		p.duplicates[s] = &duplicates{}
	}
	l.periods = append(l.periods, p)
}

func (l *ledger) watch(watching bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.watching = watching
}

// nextNumbers returns the first number of each stream that is not reserved yet.
func (l *ledger) nextNumbers() map[*stream]int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	numbers := map[*stream]int{}
	for _, s := range l.streams {
		numbers[s] = max(1, len(s.entries)) // 0 looks like no arrival
	}
	return numbers
}

func (l *ledger) latest(s *stream) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return s.latest
}

func (l *ledger) backlog(s *stream) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return s.accepted - s.received
}

func (l *ledger) accepted() (total int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, s := range l.streams {
		total += s.accepted
	}
	return total
}

// lost returns the events that were accepted and have not arrived.
func (l *ledger) lost() (events []envelope) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, s := range l.streams {
		for number, e := range s.entries {
			if e.accepted && !e.received {
				events = append(events, envelope{s.tenant, number})
			}
		}
	}
	return events
}
