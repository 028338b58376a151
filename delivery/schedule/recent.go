package schedule

import (
	"sync"

	"github.com/pombo/pombo/internal/webhook"
)

const (
	recentBytes    = 16 << 20
	recentOverhead = 512
)

// recentEvents keeps events that this node has just accepted until their first
// attempts, which saves reading them back. Those that are not taken age out.
type recentEvents struct {
	mutex        sync.Mutex
	newer, older map[webhook.EventKey]*recentEvent
	bytes        int
}

type recentEvent struct {
	event   *webhook.Event
	untaken int
}

func (r *recentEvents) add(e *webhook.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.newer == nil || r.bytes > recentBytes {
		r.newer, r.older, r.bytes = map[webhook.EventKey]*recentEvent{}, r.newer, 0
	}
	r.newer[e.EventKey] = &recentEvent{e, e.Deliveries}
	if r.bytes += len(e.Compressed) + recentOverhead; e.Deliveries > 1 {
		r.bytes += e.Size // its body stays from its first attempt until its last
	}
}

func (r *recentEvents) take(key webhook.EventKey) *webhook.Event {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, generation := range [...]map[webhook.EventKey]*recentEvent{r.newer, r.older} {
		if recent := generation[key]; recent != nil {
			if recent.untaken--; recent.untaken == 0 {
				delete(generation, key)
			}
			return recent.event
		}
	}
	return nil
}
