package history

import "sync"

// watchers are the long polls on this node.
type watchers struct {
	mutex    sync.Mutex
	byTenant map[string]map[chan struct{}]bool
	closed   chan struct{}
	closing  sync.Once
}

// EndWaits makes long polls answer now, for a shutdown.
func (h *History) EndWaits() { h.watchers.closing.Do(func() { close(h.watchers.closed) }) }

// watch returns a channel that hears of the tenant's new events, if wanted.
func (h *History) watch(tenant string, wanted bool) (news <-chan struct{}, stop func()) {
	if !wanted {
		return nil, func() {}
	}
	w, channel := &h.watchers, make(chan struct{}, 1)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.byTenant[tenant] == nil {
		w.byTenant[tenant] = map[chan struct{}]bool{}
	}
	w.byTenant[tenant][channel] = true
	return channel, func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if delete(w.byTenant[tenant], channel); len(w.byTenant[tenant]) == 0 {
			delete(w.byTenant, tenant)
		}
	}
}

// Announce wakes this node's long polls on a tenant that has new events.
func (h *History) Announce(tenant string) {
	h.watchers.mutex.Lock()
	defer h.watchers.mutex.Unlock()
	for channel := range h.watchers.byTenant[tenant] {
		select {
		case channel <- struct{}{}:
		default:
		}
	}
}
