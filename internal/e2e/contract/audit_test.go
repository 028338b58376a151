package contract

import (
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/testkit"
)

type trail struct {
	Data []struct {
		ID      string      `json:"id"`
		Action  string      `json:"action"`
		Subject string      `json:"subject"`
		Actor   actor.Actor `json:"actor"`
	} `json:"data"`
}

// These change nothing that is not a record of its own.
var unaudited = []string{"POST T/events", "POST T/events/batch", "POST /v1/events", "POST T/subscriptions/{id}/preview"}

func TestEveryChangeLeavesAnEntry(t *testing.T) {
	acme := start(t)
	acme.pombo.Subscribe("acme", acme.endpoint.URL, `"id":"doomed"`, `"event_types":["none"]`)
	d := acme.waitingRetry()
	ids := strings.NewReplacer(
		"T/subscriptions/{id}", "/v1/tenants/acme/subscriptions/"+acme.sub.ID, "T/deliveries/{id}", "/v1/tenants/acme/deliveries/"+d.ID,
		"T/events/{id}", "/v1/tenants/acme/events/"+d.EventID, "T/tokens/{id}", "/v1/tenants/acme/tokens/"+field(acme.call("POST", "/tokens", ""), "id"),
		"T", "/v1/tenants/acme", "{name:.+}", "note", "{name}", "legacy", "{id}", field(acme.pombo.Call("POST", "/v1/keys", `{"name":"a","role":"viewer"}`), "id"))
	since := `{"since":` + longAgo + `}`
	covered := map[string]bool{}
	for _, c := range []struct{ route, body, action string }{
		{"POST T/subscriptions", `{"url":"` + acme.endpoint.URL + `","secret":"a-secret-that-stays-secret","headers":{"X-Key":"sesame"}}`, "subscription.created"},
		{"PATCH T/subscriptions/{id}", `{"auth":{"type":"basic","username":"a","password":"sesame"}}`, "subscription.updated"},
		{"GET T/subscriptions/{id}/secret", "", "secret.revealed"},
		{"POST T/subscriptions/{id}/secret/rotate", `{"secret":"a-secret-that-stays-secret"}`, "secret.rotated"},
		{"POST T/subscriptions/{id}/test", "", "subscription.tested"},
		{"POST T/deliveries/{id}/cancel", "", "delivery.canceled"},
		{"POST T/deliveries/{id}/replay", "", "delivery.replayed"},
		{"POST T/subscriptions/{id}/pause", "", "subscription.paused"},
		{"POST T/subscriptions/{id}/resume", "", "subscription.resumed"},
		{"POST T/subscriptions/{id}/replay", since, "replay.started"},
		{"POST /v1/replays", since, "replay.started"},
		{"DELETE T/events/{id}", "", "event.erased"},
		{"DELETE T/subscriptions/{id}", "", "subscription.deleted"},
		{"POST T/tokens", "", "token.created"},
		{"DELETE T/tokens/{id}", "", "token.revoked"},
		{"POST /v1/keys", `{"name":"desk","role":"support"}`, "key.created"},
		{"DELETE /v1/keys/{id}", "", "key.revoked"},
		{"PUT /v1/event-types/{name:.+}", "{}", "event_type.created"},
		{"DELETE /v1/event-types/{name:.+}", "", "event_type.deleted"},
		{"PUT /v1/signing-profiles/{name}", oldScheme, "signing_profile.created"},
		{"DELETE /v1/signing-profiles/{name}", "", "signing_profile.deleted"},
		{"PUT T", `{"name":"Acme"}`, "tenant.updated"},
		{"DELETE T", "", "tenant.erased"},
	} {
		before := testkit.Decode[trail](acme.pombo.Call("GET", "/v1/audit", "")).Data[0]
		method, path, _ := strings.Cut(c.route, " ")
		answer := acme.pombo.Call(method, ids.Replace(path), c.body)
		all := acme.pombo.Call("GET", "/v1/audit", "").Want(200)
		if last := testkit.Decode[trail](all).Data[0]; last.ID == before.ID || last.Action != c.action || last.Actor.Role != "admin" {
			t.Errorf("%s answered %d, and the last entry is %+v", c.route, answer.Status, last)
		}
		wantNone(t, "the trail", all.Body, "sesame", "stays-secret", "pombo_tok_")
		covered[c.route] = true
	}
	for _, route := range unaudited {
		covered[route] = true
	}
	for route := range accessRules { // another test holds those to the router's routes
		if !covered[route] && !strings.HasPrefix(route, "GET ") && !strings.HasPrefix(route, "HEAD ") {
			t.Errorf("%s may change something, and is not checked here", route)
		}
	}
	wantNone(t, "the trail of an erased tenant", acme.call("GET", "/audit", "").Want(200, "subscription.created").Body, acme.endpoint.URL)
	same(t, "what the name's next holder sees", len(testkit.Decode[trail](acme.as(acme.token()).call("GET", "/audit", "")).Data), 1)
}

func TestTheTrailNamesThePersonAndWhatChanged(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	acme.neighbour("other").subscribe()
	web := acme.as(acme.key(client.Role("portal")))
	web.neighbour("_pombo").call("POST", "/tokens", "").Want(403)
	customer := acme.as(field(web.call("POST", "/tokens", `{"actor":"user:7"}`).Want(201), "token"))
	customer.manage("PATCH", "", `{"url":"`+acme.endpoint.URL+`/v2"}`).Want(200)
	entries := customer.call("GET", "/audit", "").Want(200, `"changes":{"url":{"from":"`+acme.endpoint.URL+`","to":"`+acme.endpoint.URL+`/v2"}}`)
	all := testkit.Decode[trail](entries).Data
	same(t, "the entries", []any{len(all), all[0].Actor.Name, all[0].Subject, all[1].Actor.Role}, []any{3, "user:7", acme.sub.ID, "portal"})
}
