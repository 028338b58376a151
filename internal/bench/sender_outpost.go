package bench

import (
	"context"
	"fmt"
	"net/http"
)

// outpost speaks the API of Hookdeck's Outpost, for plain workloads.
type outpost struct{ api }

func (o outpost) subscribe(ctx context.Context, tenant string, subscriptions []subscription) error {
	if err := o.call(ctx, http.MethodPut, "/tenants/"+tenant, []byte("{}")); err != nil {
		return err
	}
	for _, sub := range subscriptions {
		body := fmt.Appendf(nil, `{"type":"webhook","topics":["*"],"config":{"url":%q}}`, sub.URL)
		if err := o.call(ctx, http.MethodPost, "/tenants/"+tenant+"/destinations", body); err != nil {
			return err
		}
	}
	return nil
}

func (o outpost) publish(ctx context.Context, tenant string, events []event) error {
	for _, e := range events {
		body := fmt.Appendf(nil, `{"tenant_id":%q,"topic":"`+eventType+`","eligible_for_retry":true,"data":%s}`, tenant, e.data)
		if err := o.call(ctx, http.MethodPost, "/publish", body); err != nil {
			return err
		}
	}
	return nil
}
