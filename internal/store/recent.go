package store

import "sync"

const (
	recentBytes    = 16 << 20
	recentOverhead = 512
)

// recentEvents keeps just-accepted events until their first attempts, which
// saves reading them back. Events that another node sends age out.
type recentEvents struct {
	mutex        sync.Mutex
	newer, older map[eventKey]*recentEvent
	bytes        int
}

type eventKey struct {
	tenant   string
	position Position
}

type recentEvent struct {
	event   *Event
	untaken int
}

func (r *recentEvents) add(events []*Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, e := range events {
		if len(e.Lanes) == 0 {
			continue
		}
		if r.newer == nil || r.bytes > recentBytes {
			r.newer, r.older, r.bytes = map[eventKey]*recentEvent{}, r.newer, 0
		}
		r.newer[eventKey{e.Tenant, e.Position}] = &recentEvent{e, len(e.Lanes)}
		if r.bytes += len(e.packed) + recentOverhead; len(e.Lanes) > 1 {
			r.bytes += e.Size // its body stays from its first attempt until its last
		}
	}
}

func (r *recentEvents) take(key eventKey) *Event {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, generation := range [...]map[eventKey]*recentEvent{r.newer, r.older} {
		if recent := generation[key]; recent != nil {
			if recent.untaken--; recent.untaken == 0 {
				delete(generation, key)
			}
			return recent.event
		}
	}
	return nil
}
