package console_test

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/mux"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/console"
	"github.com/pombo/pombo/internal/testkit"
)

const (
	everyone  = "nobody " + signedIn
	signedIn  = "admin viewer support publisher portal owner reader stranger"
	observers = "admin viewer support"
	readers   = observers + " owner reader"
	operators = "admin support owner"
	managers  = "admin owner"
)

// allowed says who may use each route: the owner holds a token of the tenant in
// the path, the reader a read-only one, and the stranger one of another. T is a tenant's pages in the console
// and in the portal.
var allowed = map[string]string{
	"GET /assets/{id}": everyone, "GET /sign-in": everyone, "POST /sign-in": everyone, "GET /portal": everyone, "POST /portal": everyone, "POST T/sign-in": everyone,
	"POST /sign-out": signedIn, "POST T/sign-out": signedIn, "GET /reference": signedIn,

	"GET /": observers, "GET /unhealthy": observers, "GET /tenants": observers, "GET /event-types": readers + " stranger",
	"GET /search": observers, "GET /usage": observers, "GET /audit": observers,
	"GET /replay": "admin support", "POST /replay": "admin support", "POST /replay/count": "admin support",
	"GET T/confirm": everyone, "POST T/confirm": everyone,
	"GET /event-types/edit": "admin", "POST /event-types/edit": "admin", "POST /event-types/delete": "admin",
	"GET /keys": "admin", "POST /keys": "admin", "POST /keys/{id}/revoke": "admin",
	"GET /publish": "admin publisher", "POST /publish": "admin publisher",
	"GET T/links": "admin", "POST T/links": "admin", "POST T/links/{id}/revoke": "admin",

	"GET T": readers, "GET T/subscriptions/{id}": readers, "GET T/replays/{id}": readers, "GET T/event-types": readers, "GET T/verify": readers,
	"GET T/deliveries": readers, "GET T/deliveries/{id}": readers, "GET T/events": readers, "GET T/events/{id}": readers, "GET T/events/{id}/data": readers,
	"GET T/deliveries/{id}/body": readers, "GET T/replays": readers, "GET T/usage": readers, "GET T/audit": readers, "GET T/contact": readers,

	"POST T/contact": managers, "POST T/preview": managers, "POST T/subscriptions/{id}/replay/count": operators,
	"GET T/subscribe": managers, "POST T/subscribe": managers, "GET T/subscriptions/{id}/edit": managers, "POST T/subscriptions/{id}/edit": managers,
	"POST T/subscriptions/{id}/secret": managers, "POST T/subscriptions/{id}/rotate": managers, "POST T/subscriptions/{id}/test": operators,
	"POST T/subscriptions/{id}/pause": operators, "POST T/subscriptions/{id}/resume": operators, "POST T/subscriptions/{id}/delete": managers,
	"GET T/subscriptions/{id}/replay": operators, "POST T/subscriptions/{id}/replay": operators,
	"POST T/deliveries/{id}/replay": operators, "POST T/deliveries/{id}/cancel": operators,
}

type route struct{ method, pattern string }

func routes(t testing.TB) (all []route) {
	err := console.New(console.Parts{}, nil).Walk(func(r *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		all = append(all, route{testkit.Must(r.GetMethods())(t)[0], testkit.Must(r.GetPathTemplate())(t)})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

const headerValue = "a-header-value-to-keep-secret"

// newThings makes one of each thing that a route can name, for the tenant acme,
// and returns what fills them into a pattern.
func newThings(t testing.TB, s *testkit.Service, endpoint, data string, settings ...string) *strings.Replacer {
	eventType, services := "a."+rand.Text(), s.App.Services
	sub := s.Subscribe("acme", endpoint, append(settings, `"event_types":["`+eventType+`"]`, `"headers":{"X-Key":"`+headerValue+`"}`)...)
	event := s.Publish("acme", eventType, data)
	delivery := s.AwaitDelivery("acme", event, func(client.Delivery) bool { return true })
	replay := testkit.Decode[client.Receipt](s.Call("POST", "/v1/tenants/acme/subscriptions/"+sub.ID+"/replay", `{"since":"2020-01-01T00:00:00Z","until":"2020-01-02T00:00:00Z"}`))
	return strings.NewReplacer(
		"{tenant}", "acme", "assets/{id}", "assets/live.js", "subscriptions/{id}", "subscriptions/"+sub.ID, "events/{id}", "events/"+event,
		"deliveries/{id}", "deliveries/"+delivery.ID, "replays/{id}", "replays/"+replay.ID,
		"keys/{id}", "keys/"+testkit.Must(services.Access.CreateKey(t.Context(), "spare", access.Viewer))(t).ID,
		"links/{id}", "links/"+tokenOf(t, s, "acme").ID,
	)
}

func tokenOf(t testing.TB, s *testkit.Service, tenant string) access.Token {
	return testkit.Must(s.App.Services.Access.CreateToken(t.Context(), tenant, time.Hour, access.TokenOptions{}))(t)
}

func keyOf(t testing.TB, s *testkit.Service, role access.Role) access.Key {
	return testkit.Must(s.App.Services.Access.CreateKey(t.Context(), "a "+string(role), role))(t)
}

func TestEveryRouteWithEveryCaller(t *testing.T) {
	t.Parallel()
	s, endpoint := testkit.Start(t, "--token-rate", "0"), testkit.NewReceiver(t).URL
	token := tokenOf(t, s, "acme").Token
	for who, key := range map[string]string{
		"nobody": "", "admin": testkit.AdminKey, "viewer": keyOf(t, s, access.Viewer).Key, "publisher": keyOf(t, s, access.Publisher).Key,
		"support": keyOf(t, s, access.Support).Key, "portal": keyOf(t, s, access.Portal).Key,
		"reader": testkit.Must(s.App.Services.Access.CreateToken(t.Context(), "acme", time.Hour, access.TokenOptions{ReadOnly: true}))(t).Token,
		"owner":  token, "stranger": tokenOf(t, s, "acme2").Token,
	} {
		t.Run(who, func(t *testing.T) {
			named := newThings(t, s, endpoint, "{}", `"paused":true`)
			for _, r := range routes(t) {
				v := visitor{t: t, url: s.URL}
				if key != "" {
					v = signIn(t, s, key)
				}
				name := r.method + " " + strings.NewReplacer("/tenants/{tenant}", "T", "/portal/{tenant}", "T").Replace(r.pattern)
				if allowed[name] == "" {
					t.Fatalf("the test does not say who may %s", name)
				}
				may := slices.Contains(strings.Fields(allowed[name]), who)
				got := v.send(r.method, named.Replace(r.pattern), url.Values{
					"form_token": {v.session.FormToken()}, "token": {token},
					"url": {endpoint}, "event_types": {"none"}, "last": {"0s"}, "expires_in": {"1h"},
					"name": {"a.b"}, "role": {"viewer"}, "tenant": {"other"}, "type": {"a.b"}, "data": {"1"},
				})
				checkAdmission(got, who, may)
				if strings.Contains(got.html, headerValue) || strings.Contains(got.html, "whsec_") != (may && showsSecret(name)) {
					t.Errorf("%s shows a secret that it should not, or lacks one", name)
				}
				// Later routes need a subscription, and a delivery that is still pending.
				if may && (strings.HasSuffix(name, "{id}/delete") || strings.HasSuffix(name, "{id}/resume")) {
					named = newThings(t, s, endpoint, "{}", `"paused":true`)
				}
			}
		})
	}
}

// The reference has a made-up one.
func showsSecret(route string) bool {
	return strings.HasSuffix(route, "/secret") || strings.HasSuffix(route, "/rotate") || route == "GET /reference"
}

func checkAdmission(got answer, who string, may bool) {
	got.t.Helper()
	door, _, _ := strings.Cut(got.Header.Get("Location"), "?next=")
	turnedAway := door == "/sign-in" || door == "/portal"
	switch {
	case !strings.HasPrefix(got.Header.Get("Content-Security-Policy"), "default-src 'none'"):
		got.t.Errorf("%s has no content security policy", got.Request.URL)
	case may && got.StatusCode == http.StatusNotFound && (strings.Contains(got.html, "has been used") || strings.Contains(got.html, "has been sent yet")):
	case may && (turnedAway || got.StatusCode >= 400), !may && who == "nobody" && !turnedAway:
		got.t.Errorf("%s %s: got %d %s", got.Request.Method, got.Request.URL, got.StatusCode, door)
	case !may && who != "nobody" && got.Request.URL.Path == "/": // it leads on to where they may go
		got.want(http.StatusSeeOther)
	case !may && who != "nobody":
		got.want(http.StatusForbidden)
	}
}

func TestEveryFormNeedsItsTokenAndOurOrigin(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	named, v, other := newThings(t, s, testkit.NewReceiver(t).URL, "{}"), signIn(t, s, testkit.AdminKey), signIn(t, s, testkit.AdminKey)
	for _, r := range routes(t) {
		if r.method != "POST" {
			continue
		}
		path, genuine := named.Replace(r.pattern), url.Values{"form_token": {v.session.FormToken()}, "key": {testkit.AdminKey}}
		v.send("POST", path, genuine, "Sec-Fetch-Site", "same-site").want(http.StatusForbidden, "another site")
		v.send("POST", path, genuine, "Origin", "https://elsewhere.example").want(http.StatusForbidden, "another site")
		if allowed["POST "+strings.Replace(r.pattern, "/portal/{tenant}", "T", 1)] != everyone {
			v.send("POST", path, nil).want(http.StatusForbidden, "another site")
			v.send("POST", path, url.Values{"form_token": {other.session.FormToken()}}).want(http.StatusForbidden, "another site")
		}
	}
}

func TestAViewerIsOfferedNoChange(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	named, viewer := newThings(t, s, testkit.NewReceiver(t).URL, "{}"), signIn(t, s, keyOf(t, s, access.Viewer).Key)
	for _, r := range routes(t) {
		if page := viewer.get(named.Replace(r.pattern)); r.method == "GET" && strings.Count(page.html, "form_token") > 1 {
			t.Errorf("%s has a form other than the one that signs out", r.pattern)
		}
	}
}
