package store

import "github.com/pombo/pombo/internal/webhook"

// FilterError is an event that a subscription's filter could not judge.
type FilterError struct {
	Event  *webhook.Event
	Number int
	Text   string
	Fails  bool // it makes a failed delivery; a field that is missing does not
}

// addFilterErrors counts a publication's filter errors, and appends the failed deliveries that they make.
func (c *change) addFilterErrors(p *Publication, deliveries []webhook.Delivery) []webhook.Delivery {
	for _, failure := range p.FilterErrors {
		sub := c.subscription(webhook.SubscriptionKey{TenantID: p.TenantID, Number: failure.Number})
		if sub == nil {
			continue
		}
		sub.FilterErrors++
		if !failure.Event.IsScheduledAfter(c.now) { // the text may quote an event that the tenant must not see yet
			sub.LastFilterError, sub.FilterErrorEnds = failure.Text, p.FilterErrorEnds
		}
		if failure.Fails {
			tenant := c.tenants[p.TenantID]
			tenant.Stored += storedPerDelivery
			c.usageOf(tenant).Failed++
			c.countFailure(sub.SubscriptionKey)
			failure.Event.Deliveries++
			deliveries = append(deliveries, failure.delivery(c.now))
		}
	}
	return deliveries
}

func (f FilterError) delivery(now webhook.Time) webhook.Delivery {
	d := webhook.NewDelivery(f.Event, f.Number)
	d.End(webhook.Failed, webhook.ReasonFilterFailed, now)
	d.Error = f.Text
	return d
}

func forgetFilterError(sub *webhook.Subscription) { sub.LastFilterError, sub.FilterErrorEnds = "", 0 }
