package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// pombo speaks pombo's API, which is the relay's too.
type pombo struct{ api }

func (p pombo) subscribe(ctx context.Context, tenant string, subscriptions []subscription) error {
	for _, sub := range subscriptions {
		body, err := json.Marshal(sub)
		if err != nil {
			return err
		}
		if err := p.call(ctx, http.MethodPost, "/tenants/"+tenant+"/subscriptions", body); err != nil {
			return err
		}
	}
	return nil
}

func (p pombo) publish(ctx context.Context, tenant string, events []event) error {
	path := "/tenants/" + tenant + "/events"
	if len(events) == 1 {
		return p.call(ctx, http.MethodPost, path, p.encode(events[0]))
	}
	encoded := make([][]byte, len(events))
	for i, e := range events {
		encoded[i] = p.encode(e)
	}
	return p.call(ctx, http.MethodPost, path+"/batch", fmt.Appendf(nil, `{"events":[%s]}`, bytes.Join(encoded, []byte(","))))
}

// encode avoids encoding/json, which would scan the data on CPUs that the sender needs.
func (pombo) encode(e event) []byte {
	body := append(make([]byte, 0, len(e.data)+200), `{"type":"`+eventType+`",`...)
	if e.orderingKey != "" {
		body = fmt.Appendf(body, `"ordering_key":%q,`, e.orderingKey)
	}
	if e.id != "" {
		body = fmt.Appendf(body, `"id":%q,`, e.id)
	}
	if e.tags != nil {
		body = fmt.Appendf(body, `"tags":["%s"],`, strings.Join(e.tags, `","`))
	}
	return append(append(append(body, `"data":`...), e.data...), '}')
}
