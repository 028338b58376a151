package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// activity sums up each subscription's requests for the portal's charts, and stores the sums
// every few seconds. A crash loses the last of them, which is a dip in a chart.
type activity struct {
	mutex sync.Mutex
	sums  map[store.ActivityKey]store.Activity
}

func (a *activity) add(subscription webhook.SubscriptionKey, reply outbound.Reply, succeeded bool) {
	key := store.ActivityKey{SubscriptionKey: subscription, Hour: webhook.TimeOf(reply.Started.Truncate(time.Hour))}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	sum, took := a.sums[key], reply.Duration.Milliseconds()
	if sum.TotalMS, sum.SlowestMS = sum.TotalMS+took, max(sum.SlowestMS, took); succeeded {
		sum.Succeeded++
	} else {
		sum.Failed++
	}
	a.sums[key] = sum
}

// take returns some of the sums, few enough that publishers do not wait long for their commit.
func (a *activity) take() (some map[store.ActivityKey]store.Activity, more bool) {
	const most = 1000
	a.mutex.Lock()
	defer a.mutex.Unlock()
	some = map[store.ActivityKey]store.Activity{}
	for key, sum := range a.sums {
		if len(some) == most {
			break
		}
		some[key] = sum
		delete(a.sums, key)
	}
	return some, len(a.sums) > most
}

func (s *Service) saveActivity(ctx context.Context) (more bool, err error) {
	sums, more := s.activity.take()
	if len(sums) == 0 {
		return false, nil
	}
	return more, s.Store.AddActivity(ctx, sums)
}
