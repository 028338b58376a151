package tenants_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/tenants"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/webhook"
)

const acme = "/v1/tenants/acme"

func tokenOf(s *testkit.Service, options string) *testkit.Service {
	return s.As(testkit.Decode[struct {
		Token string `json:"token"`
	}](s.Call("POST", acme+"/tokens", options).Want(http.StatusCreated)).Token)
}

func TestAPutChangesOnlyWhatItGives(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	s.Call("PUT", acme, `{"name":" Zoë & Co ","emails":["Ops <ops@acme.example>"," OPS@acme.example ","b@acme.example"],"metadata":{"plan":"gold"}}`).
		Want(http.StatusOK, `"name":"Zoë & Co"`, `"emails":["ops@acme.example","b@acme.example"]`, `"plan":"gold"`)
	s.Call("PUT", acme, `{"emails":[]}`).Want(http.StatusOK, `"name":"Zoë & Co"`, `"emails":[]`, `"plan":"gold"`)
	s.Call("PUT", acme, `{"metadata":{}}`).Want(http.StatusOK, `"name":"Zoë & Co"`, `"metadata":{}`)
	s.Call("GET", "/v1/tenants?search=zo", "").Want(http.StatusOK, `"acme"`)
	for _, search := range []string{"a_me", "a%25e", "%5Cacme", "%00", "%FF", strings.Repeat("_", 30_000)} {
		s.Call("GET", "/v1/tenants?search="+search, "").Want(http.StatusOK, `"data":[]`)
	}
}

func TestABadProfileIsRefusedByField(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	for body, field := range map[string]string{
		`{"name":"a\r\nBcc: x@acme.example"}`:                              "name:",
		`{"name":"` + strings.Repeat("x", 201) + `"}`:                      "name:",
		`{"metadata":{"a":"` + strings.Repeat("x", 5000) + `"}}`:           "metadata:",
		`{"emails":[` + strings.Repeat(`"a@b.example",`, 10) + `"c@b.c"]}`: "emails:",
		`{"emails":["a@acme.example","nobody"]}`:                           "emails[1]",
		`{"emails":["a@acme.example, b@acme.example"]}`:                    "emails[0]",
		`{"emails":["a@acme.example\r\nRCPT TO:<b@acme.example>"]}`:        "emails[0]",
		`{"emails":["\"a(b\"@acme.example"]}`:                              "emails[0]",
	} {
		s.Call("PUT", acme, body).Want(http.StatusUnprocessableEntity, field)
	}
}

func TestATokenNeitherSeesMetadataNorChangesMoreThanEmails(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	s.Call("PUT", acme, `{"name":"Acme","emails":["a@acme.example","b@acme.example"],"metadata":{"risk":"high"}}`).Want(http.StatusOK)
	token := tokenOf(s, "{}")
	token.Call("PUT", acme, `{"name":"Other"}`).Want(http.StatusForbidden)
	token.Call("PUT", acme, `{"metadata":{}}`).Want(http.StatusForbidden)
	token.Call("PUT", acme, `{"emails":["new@acme.example"]}`).Want(http.StatusConflict, "sends no mail")
	tokenOf(s, `{"read_only":true}`).Call("PUT", acme, `{"emails":[]}`).Want(http.StatusForbidden)
	for _, seen := range []testkit.Response{
		token.Call("PUT", acme, `{"emails":["A@acme.example"]}`).Want(http.StatusOK, `"emails":["a@acme.example"]`),
		token.Call("PUT", acme, "{}").Want(http.StatusOK, `"name":"Acme"`),
		token.Call("GET", acme+"/audit", "").Want(http.StatusOK, "tenant.updated"),
	} {
		if strings.Contains(seen.Body, "risk") {
			t.Errorf("a token sees metadata in %s", seen.Body)
		}
	}
	s.Call("GET", acme, "").Want(http.StatusOK, `"risk":"high"`)
}

func TestACodeConfirmsItsAddressOnceAndInTime(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t, "--smtp-url", "smtp://"+testservers.NewMailpit(t, "127.0.0.1").Start().Addr, "--mail-from", "hooks@shop.example")
	token, ctx, records := tokenOf(s, "{}"), t.Context(), s.App.Stores.Store
	put := func() []webhook.UnconfirmedEmail {
		seen := token.Call("PUT", acme, `{"emails":["a@acme.example","b@acme.example"]}`).Want(http.StatusOK, `b@acme.example"]`)
		waiting := testkit.Must(records.Profile(ctx, testkit.Must(records.Tenant(ctx, "acme"))(t).ID))(t).Unconfirmed
		if strings.Contains(seen.Body+token.Call("GET", acme+"/audit", "").Body, waiting[0].Code) {
			t.Fatal("a token can read the code")
		}
		return waiting
	}
	refused := func(tenant, code string) {
		t.Helper()
		if _, err := s.App.Services.Tenants.Confirm(ctx, tenant, code); !problem.Is(err, http.StatusNotFound) || !strings.Contains(err.Error(), "this link") {
			t.Errorf("confirming %q for %s: got %v, want a spent link", code, tenant, err)
		}
	}

	first := put()
	if again := put(); again[0] != first[0] {
		t.Error("a repeated PUT made a new code")
	}
	s.Call("GET", acme, "").Want(http.StatusOK, `"emails":[]`, `"unconfirmed_emails":["a@acme.example","b@acme.example"]`)
	refused("acme", "")
	refused("nobody", first[0].Code)
	testkit.Must(s.App.Services.Tenants.Confirm(ctx, "acme", first[0].Code))(t)
	refused("acme", first[0].Code)
	s.Call("GET", acme, "").Want(http.StatusOK, `"emails":["a@acme.example"]`, `"unconfirmed_emails":["b@acme.example"]`)

	err := records.EditProfile(ctx, testkit.Must(records.Tenant(ctx, "acme"))(t).ID, func(_ *sqldb.Tx, p *webhook.Profile) (audit.Action, error) {
		p.Unconfirmed[0].Added = p.Unconfirmed[0].Added.Add(-tenants.ConfirmationLife)
		return audit.Action{Name: "tenant.updated"}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	refused("acme", first[1].Code)
	testkit.Must(s.App.Services.Tenants.Confirm(ctx, "acme", put()[0].Code))(t)
}
