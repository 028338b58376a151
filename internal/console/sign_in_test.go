package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestRevocationAndSigningOutHoldAtOnceOnEveryNode(t *testing.T) {
	t.Parallel()
	flags := []string{"--redis", testservers.Redis(t).URL, "--database", testservers.Database(t)}
	one, other := testkit.Start(t, flags...), testkit.Start(t, flags...)
	key, token := keyOf(t, one, access.Viewer), tokenOf(t, one, "acme")
	admin, viewer, tenant := signIn(t, one, testkit.AdminKey), signIn(t, other, key.Key), signIn(t, other, token.Token)
	viewer.get("/").want(http.StatusOK)
	tenant.get("/portal/acme").want(http.StatusOK)

	admin.post("/keys/" + key.ID + "/revoke").next()
	admin.post("/tenants/acme/links/" + token.ID + "/revoke").next()
	admin.post("/sign-out").next()
	admin.url = other.URL
	if got := viewer.get("/").next() + " " + tenant.get("/portal/acme").next() + " " + admin.get("/keys").next(); got != "/sign-in /portal /sign-in?next=%2Fkeys" {
		t.Errorf("they were sent to %s", got)
	}
	tenant.post("/portal", "token", token.Token).want(http.StatusUnauthorized, "expired, or has been revoked")
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	v := visitor{t: t, url: s.URL}

	_, code, _ := strings.Cut(testkit.Must(s.App.ConsoleLink(t.Context()))(t), "#link=")
	v.post("/sign-in", "link", code).next()
	v.post("/sign-in", "link", code).want(http.StatusUnauthorized, "has been used")
	v.post("/sign-in", "key", "").want(http.StatusUnauthorized, "key is wrong")
	v.post("/portal", "token", testkit.AdminKey).want(http.StatusForbidden, "not a link to the portal")

	for next, want := range map[string]string{
		"/keys?cursor=a": "/keys?cursor=a", "//elsewhere.example": "/", `/\elsewhere.example`: "/", `/a/../\elsewhere.example`: "/",
		"/\t/elsewhere.example": "/", "https://elsewhere.example": "/", "/a/..//elsewhere.example": "/elsewhere.example",
	} {
		if got := v.post("/sign-in", "key", testkit.AdminKey, "next", next).next(); got != want {
			t.Errorf("next=%q leads to %q, want %q", next, got, want)
		}
	}

	token := tokenOf(t, s, "acme").Token
	behindProxy := v.send("POST", "/portal/acme/sign-in", url.Values{"token": {token}}, "Origin", "https://hooks.example", "Sec-Fetch-Site", "same-origin")
	if c := behindProxy.Cookies()[0]; !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Path != "/portal/acme" || strings.Contains(c.Value, token) {
		t.Errorf("the cookie is %s", c)
	}
}

func TestATokensRateCoversPagesAndTests(t *testing.T) {
	t.Parallel()
	s, endpoint := testkit.Start(t, "--token-rate", "0.001"), testkit.NewReceiver(t)
	sub, tenant := s.Subscribe("acme", endpoint.URL), signIn(t, s, tokenOf(t, s, "acme").Token)
	tenant.post("/portal/acme/subscriptions/"+sub.ID+"/test").want(http.StatusTooManyRequests, "slow down")
	for range access.TestCost - 2 { // the burst, less signing in and that form
		tenant.get("/portal/acme").want(http.StatusOK)
	}
	tenant.get("/portal/acme").want(http.StatusTooManyRequests, "slow down")
	tenant.get("/reference").want(http.StatusTooManyRequests, "slow down")
	tenant.post("/portal/acme/sign-out").next()
	if got := endpoint.Requests(); len(got) > 0 {
		t.Errorf("the endpoint got %d tests", len(got))
	}
}

func TestWhatIsNoPageIsLeftToTheAPI(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	s.Call("GET", "/v1/nothing", "", "Accept", "text/html").Want(http.StatusNotFound, "openapi.yaml")
	s.Call("POST", "/tenants/acme/events", "{}").Want(http.StatusNotFound, "openapi.yaml")
	visitor{t: t, url: s.URL}.get("/nothing").want(http.StatusNotFound, "no page at this address")
}

func TestServeWritesNoWayInToALog(t *testing.T) {
	t.Parallel()
	s := testkit.StartBinary(t, "--in-memory")
	testkit.Eventually(t, "the greeting", func() bool { return strings.Contains(s.Log(), "Next, in another terminal") })
	if log := s.Log(); !strings.Contains(log, "Console  "+s.URL+" ") || strings.Contains(log, "#link") {
		t.Errorf("the output is\n%s", log)
	}
}
