package reference_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console/reference"
)

func TestEveryOperationIsShownWhole(t *testing.T) {
	r, err := reference.Parse(api.OpenAPI)
	if err != nil {
		t.Fatal(err)
	}
	calls := map[string]reference.Call{}
	for _, topic := range r.Topics {
		for _, call := range topic.Calls {
			calls[call.Method+" "+call.Path] = call
			for _, m := range append(call.Responses, call.Body) {
				linked := m.Type.Object == "" || slices.ContainsFunc(r.Objects, func(o reference.Object) bool { return o.Name == m.Type.Object })
				if !linked || m.Example != nil && !json.Valid(m.Example) || m.Status != "" && m.Description == "" {
					t.Errorf("%s: a broken link or example, or no description, in %+v", call.ID, m)
				}
			}
			if slices.ContainsFunc(call.Parameters, func(p reference.Field) bool { return p.Name == "" }) {
				t.Errorf("%s: a parameter has no name", call.ID)
			}
		}
	}
	if want := bytes.Count(api.OpenAPI, []byte("operationId:")); len(calls) != want {
		t.Errorf("%d calls are shown, of %d", len(calls), want)
	}
	if url := calls["POST /v1/tenants/{tenant}/subscriptions"].Body.Fields[0]; url.Name != "url" || !url.Required {
		t.Errorf("a subscription's first field is %+v", url)
	}
	published := calls["POST /v1/tenants/{tenant}/events"].Body.Fields
	if !slices.ContainsFunc(published, func(f reference.Field) bool { return f.Name == "id" && f.Type.Words == "string | integer" }) {
		t.Errorf("an event's id is not shown with both of its types in %+v", published)
	}
	if calls["GET /healthz"].NeedsKey || !calls["GET /metrics"].NeedsKey {
		t.Error("health needs no key, and metrics do")
	}
}
