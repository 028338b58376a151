package contract

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/mux"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/testkit"
)

func (a *tenant) token() string {
	a.t.Helper()
	return testkit.Must(a.api().CreateToken(a.t.Context(), 0))(a.t).Token
}

func (a *tenant) key(role client.Role) string {
	a.t.Helper()
	return testkit.Must(a.pombo.CreateKey(a.t.Context(), "a test", role))(a.t).Key
}

// Who may call each route, beside an admin. A stranger holds another tenant's token, and a reader a read-only one.
const (
	publishers = "publisher"
	readers    = "viewer support token reader"
	operators  = "support token"
	managers   = "token"
	observers  = "viewer support"
	browsers   = "viewer support token reader stranger"
	admins     = ""
	everyone   = "publisher viewer support portal token reader stranger nobody impostor"
)

var accessRules = map[string]string{
	"POST T/events": publishers, "POST T/events/batch": publishers,
	"GET T/events": readers, "GET T/events/{id}": readers, "DELETE T/events/{id}": admins, "GET T/feed": readers,

	"POST T/subscriptions": managers, "GET T/subscriptions": readers,
	"GET T/subscriptions/{id}": readers, "PATCH T/subscriptions/{id}": managers, "DELETE T/subscriptions/{id}": managers,
	"GET T/subscriptions/{id}/secret": managers, "POST T/subscriptions/{id}/secret/rotate": managers,
	"POST T/subscriptions/{id}/pause": operators, "POST T/subscriptions/{id}/resume": operators,
	"POST T/subscriptions/{id}/test": operators, "POST T/subscriptions/{id}/replay": operators, "GET T/replays/{id}": readers,

	"GET T/deliveries": readers, "GET T/deliveries/{id}": readers,
	"POST T/deliveries/{id}/replay": operators, "POST T/deliveries/{id}/cancel": operators,

	"POST T/tokens": "portal", "GET T/tokens": admins, "DELETE T/tokens/{id}": admins,
	"POST /v1/keys": admins, "GET /v1/keys": admins, "DELETE /v1/keys/{id}": admins,
	"GET /v1/tenants": observers, "GET T": observers, "DELETE T": admins,

	"POST /v1/events": publishers, "GET /v1/events": observers, "GET /v1/deliveries": observers,
	"POST T/subscriptions/{id}/preview": managers, "GET T/replays": readers, "POST /v1/replays": "support", "PUT T": managers,
	"GET T/usage": readers, "GET /v1/usage": observers, "GET T/audit": readers, "GET /v1/audit": observers,

	"GET /v1/signing-profiles": browsers, "GET /v1/signing-profiles/{name}": browsers,
	"PUT /v1/signing-profiles/{name}": admins, "DELETE /v1/signing-profiles/{name}": admins,

	"GET /v1/event-types": browsers, "GET /v1/event-types/{name:.+}": browsers,
	"PUT /v1/event-types/{name:.+}": admins, "DELETE /v1/event-types/{name:.+}": admins,

	"GET /healthz": everyone, "GET /readyz": everyone, "GET /openapi.yaml": everyone, "GET /metrics": observers,
	"HEAD /healthz": everyone, "HEAD /readyz": everyone, "HEAD /openapi.yaml": everyone,
}

func TestEveryRouteWithEveryCaller(t *testing.T) {
	acme := start(t)
	paths := map[string]string{}
	same(t, "walking the router", api.NewRouter(acme.pombo.App.Services).Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		path := testkit.Must(route.GetPathTemplate())(t)
		for _, method := range testkit.Must(route.GetMethods())(t) {
			paths[method+" "+strings.Replace(path, "/v1/tenants/{tenant}", "T", 1)] = regexp.MustCompile(`{.*?}`).ReplaceAllString(path, "acme")
		}
		return nil
	}), nil)
	same(t, "the routes that have a rule", slices.Sorted(maps.Keys(accessRules)), slices.Sorted(maps.Keys(paths)))

	callers := map[string]string{
		"publisher": acme.key(client.Publisher), "viewer": acme.key(client.Viewer), "token": acme.token(),
		"stranger": acme.neighbour("Acme").token(), "nobody": "", "impostor": "pombo_tok_wrong", "admin": acme.key(client.Admin),
		"support": acme.key("support"), "portal": acme.key("portal"), "reader": field(acme.call("POST", "/tokens", `{"read_only":true}`).Want(201), "token"),
	}
	for _, caller := range []string{"nobody", "impostor", "stranger", "token", "reader", "viewer", "support", "portal", "publisher", "admin"} { // an admin's calls end the token
		pombo := acme.pombo.As(callers[caller])
		for route, allowed := range accessRules {
			method, _, _ := strings.Cut(route, " ")
			switch response := pombo.Call(method, paths[route], ""); {
			case caller == "admin" || slices.Contains(strings.Fields(allowed), caller):
				if response.Status == 401 || response.Status == 403 || response.Status >= 500 {
					t.Errorf("%s as %s: got %d %s", route, caller, response.Status, response.Body)
				}
			case caller == "nobody" || caller == "impostor":
				same(t, "the challenge", response.Want(401).Header.Get("WWW-Authenticate"), `Bearer realm="pombo"`)
			default:
				response.Want(403)
			}
		}
	}
}

func TestAnotherTenantsIdsAreNotFound(t *testing.T) {
	acme := start(t)
	d, other := acme.waitingRetry(), acme.neighbour("other")
	other.waitingRetry()
	replay, token := acme.replayRange(`{"since":`+longAgo+`}`), testkit.Must(acme.api().CreateToken(t.Context(), 0))(t)
	for _, request := range []string{
		"GET /events/" + d.EventID, "DELETE /events/" + d.EventID, "GET /replays/" + replay.ID, "DELETE /tokens/" + token.ID,
		"GET /deliveries/" + d.ID, "POST /deliveries/" + d.ID + "/replay", "POST /deliveries/" + d.ID + "/cancel",
		"GET /subscriptions/" + acme.sub.ID + "/secret", "DELETE /subscriptions/" + acme.sub.ID, "GET /feed?subscription_id=" + acme.sub.ID,
	} {
		method, path, _ := strings.Cut(request, " ")
		other.call(method, path, "").Want(404)
	}
	same(t, "the delivery", acme.await(d.EventID, client.Pending), d)
}

func TestKeysAndTokensEnd(t *testing.T) {
	acme := start(t, "--public-url", "https://webhooks.example.com/")
	before := time.Now()
	token := testkit.Decode[client.Token](acme.call("POST", "/tokens", "").Want(201))
	between(t, "expires_at", token.ExpiresAt, before.Add(time.Hour), time.Now().Add(time.Hour))
	same(t, "portal_url", token.PortalURL, "https://webhooks.example.com/portal#token="+token.Token)
	wantNone(t, "the list", acme.call("GET", "/tokens", "").Want(200, token.ID).Body, token.Token)
	acme.as("").call("GET", "/events", "", "Authorization", "bearer  "+token.Token).Want(200)
	acme.call("DELETE", "/tokens/"+token.ID, "").Want(204)
	acme.as(token.Token).call("GET", "/events", "").Want(401)

	key := testkit.Must(acme.pombo.CreateKey(t.Context(), "billing", client.Publisher))(t)
	wantNone(t, "the list", acme.pombo.Call("GET", "/v1/keys", "").Want(200, key.ID).Body, key.Key)
	acme.as(key.Key).publish()
	acme.pombo.Call("DELETE", "/v1/keys/"+key.ID, "").Want(204)
	acme.as(key.Key).call("POST", "/events", "").Want(401)

	brief := acme.as(testkit.Must(acme.api().CreateToken(t.Context(), time.Second))(t).Token)
	testkit.Eventually(t, "the token to expire", func() bool { return brief.call("GET", "/events", "").Status == 401 })
	same(t, "the tokens", idsIn(acme.call("GET", "/tokens", "")), nil)
}

func TestATenantsTokensShareARate(t *testing.T) {
	acme := start(t, "--token-rate", "0.001")
	acme.subscribe()
	acme.as(acme.token()).manage("POST", "/test", "").Want(200)
	refusal := acme.as(acme.token()).call("GET", "/events", "").Want(429, "slow down")
	same(t, "Retry-After", refusal.Header.Get("Retry-After"), "1")
	other := acme.neighbour("other")
	other.as(other.token()).call("GET", "/events", "").Want(200)
	acme.call("GET", "/events", "").Want(200)
}
