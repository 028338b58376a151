package history

import (
	"context"
	"strings"
	"sync"
)

// watchers are the long polls on this node. They share one subscription, which
// starts with the first of them.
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
	if w.byTenant == nil {
		w.byTenant = map[string]map[chan struct{}]bool{}
		go h.relayNews()
	}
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

func (h *History) relayNews() {
	subscription := h.store.WatchFeeds(context.Background())
	defer subscription.Close()
	for messages := subscription.Channel(); ; {
		select {
		case <-h.watchers.closed:
			return
		case message, open := <-messages:
			if !open {
				return
			}
			h.watchers.tell(message.Payload)
		}
	}
}

func (w *watchers) tell(tenants string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for tenant := range strings.FieldsSeq(tenants) {
		for channel := range w.byTenant[tenant] {
			select {
			case channel <- struct{}{}:
			default:
			}
		}
	}
}
