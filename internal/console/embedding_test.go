package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

var linkPattern = regexp.MustCompile(`(?:href|action|src|data-preview|data-address|data-refresh)="(/[^"]*)`)

// A host is a browser at a page that has one frame.
type host interface {
	open(url string)
	evaluate(inFrame bool, expression string) (string, error)
}

func (b *browser) evaluate(inFrame bool, expression string) (string, error) {
	if !inFrame {
		return chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	}
	tree, err := chromedp.Call(b.ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil || len(tree.FrameTree.ChildFrames) == 0 {
		return "", err
	}
	world, err := chromedp.Call(b.ctx, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: tree.FrameTree.ChildFrames[0].Frame.ID})
	if err != nil {
		return "", err
	}
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")", func(p *runtime.EvaluateParams) { p.ContextID = world.ExecutionContextID }))
}

type firefox struct {
	*testservers.Firefox
	t *testing.T
}

func (f firefox) open(url string) {
	testkit.Must(f.Call("WebDriver:Navigate", map[string]any{"url": url}))(f.t)
}

func (f firefox) evaluate(inFrame bool, expression string) (string, error) {
	_, err := f.Call("WebDriver:SwitchToFrame", map[string]any{"id": nil})
	if err == nil && inFrame {
		_, err = f.Call("WebDriver:SwitchToFrame", map[string]any{"id": 0})
	}
	if err != nil {
		return "", err
	}
	value, err := f.Call("WebDriver:ExecuteScript", map[string]any{"script": "return String(" + expression + ")", "args": []any{}})
	return fmt.Sprint(value), err
}

// embed starts pombo behind a TLS proxy that passes on only /hooks and drops every cookie, and the example application on another site.
func embed(t *testing.T) (s *testkit.Service, application, public string) {
	proxy, address := httptest.NewUnstartedServer(nil), "127.0.0.1:"+testservers.FreePort(t)
	application, public = "http://"+strings.Replace(address, "127.0.0.1", "localhost", 1), "https://"+proxy.Listener.Addr().String()+"/hooks"
	logo := filepath.Join(t.TempDir(), "logo.svg")
	if err := os.WriteFile(logo, []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`), 0o600); err != nil {
		t.Fatal(err)
	}
	s = testkit.Start(t, "--public-url", public+"/", "--portal-origin", strings.ToUpper(application)+"/", "--brand-name", "Ledger", "--brand-color", "fd0", "--brand-logo", logo)
	forward, routes := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(s.URL))(t)), http.NewServeMux()
	routes.HandleFunc("/hooks/", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Cookie")
		forward.ServeHTTP(w, r)
	})
	proxy.Config.Handler = routes
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	program := filepath.Join(t.TempDir(), "portal")
	if output, err := exec.Command("go", "build", "-o", program, "../../examples/portal").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	example := exec.Command(program, "--listen", address, "--pombo", s.URL)
	example.Env = []string{"POMBO_API_KEY=" + testkit.AdminKey}
	testservers.Start(t, example, address)
	return s, application, public
}

func TestThePortalLivesInAnotherSitesFrame(t *testing.T) {
	for name, start := range map[string]func(*testing.T) host{
		"Chromium": func(t *testing.T) host { return newBrowser(t) },
		"Firefox":  func(t *testing.T) host { return firefox{testservers.StartFirefox(t), t} },
	} {
		t.Run(name, func(t *testing.T) {
			s, application, public := embed(t)
			h, endpoint := start(t), testkit.NewReceiver(t)
			await := func(inFrame bool, expression string) {
				t.Helper()
				testkit.Eventually(t, expression, func() bool {
					value, _ := h.evaluate(inFrame, "!!("+expression+")") // it fails while a page loads
					return value == "true"
				})
			}
			see := func(text string) {
				await(true, fmt.Sprintf(`!document.body.hidden && document.body.innerText.includes(%q)`, text))
			}
			click := func(text string) {
				await(true, fmt.Sprintf(`[...document.querySelectorAll("a, button")].filter((e) => e.innerText === %q).slice(-1).some((e) => !e.click())`, text))
			}
			fits := func() {
				await(true, `innerHeight > 200 && innerHeight === Math.ceil(document.documentElement.getBoundingClientRect().height)`)
			}

			h.open(application)
			see("No subscriptions yet")
			fits()
			await(true, `document.title.endsWith("Ledger") && document.querySelector(".brand img").naturalWidth === 9`)
			await(true, `[getComputedStyle(document.querySelector(".primary"))].some((s) => s.backgroundColor + s.color === "rgb(255, 221, 0)rgb(0, 0, 0)")`)
			click("Add subscription")
			await(true, fmt.Sprintf(`document.querySelector("[name=url]").value = %q`, endpoint.URL))
			fits()

			// The link ends while the form is open. The application gives a new one, and the form is saved.
			for token, err := range s.Tenant("acme").Tokens(t.Context()) {
				s.Call("DELETE", "/v1/tenants/acme/tokens/"+testkit.Must(token, err)(t).ID, "").Want(http.StatusNoContent)
			}
			click("Add subscription")
			see("The subscription is ready")
			s.Publish("acme", "invoice.paid", "1")
			see("Succeeded") // with no reload
			click("invoice.paid")
			see("200 OK")
			await(true, `!history.back()`)
			see("Test the endpoint")
			await(true, `(document.body.dataset.old = "yes") && !location.reload()`)
			await(true, `!document.body.dataset.old`) // a click on the old page would be undone by the reload
			see("Test the endpoint")
			click("Events")
			see("All that was published")
			fits()

			for name, credential := range map[string]string{"token": tokenOf(t, s, "acme").Token, "key": testkit.AdminKey} {
				if _, isChromium := h.(*browser); isChromium && name == "key" {
					continue // Chromium logs the refusal as an error
				}
				await(false, fmt.Sprintf(`fetch(%q, { headers: { Authorization: "Bearer %s" } }).then((r) => r.status, () => "refused").then((r) => document.body.dataset.%s = r)`,
					public+"/v1/tenants/acme/subscriptions", credential, name))
				await(false, fmt.Sprintf(`document.body.dataset.%s === %q`, name, map[string]string{"token": "200", "key": "refused"}[name]))
			}
		})
	}
}

func TestOnlyThePortalIsOpenToTheOperatorsOrigins(t *testing.T) {
	t.Parallel()
	const origin = "https://app.example"
	s := testkit.Start(t, "--portal-origin", origin+":443", "--public-url", "https://app.example/hooks")
	v, token := visitor{t: t, url: s.URL}, tokenOf(t, s, "acme").Token
	for path, want := range map[string]string{"/hooks/portal": origin, "/hooks/sign-in": "'none'", "/hooks/tenants/acme": "'none'", "/keys": "'none'"} {
		if policy := v.get(path).Header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors "+want+";") {
			t.Errorf("%s has the policy %s", path, policy)
		}
	}
	for _, call := range []struct{ path, origin, credential, allowed string }{
		{"/hooks/v1/tenants/acme/events", origin, token, origin}, {"/v1/tenants/acme/events", origin, token + "x", origin},
		{"/hooks/v1/tenants/acme/events", origin + ".net", token, ""}, {"/hooks/portal/acme", origin, token, ""},
		{"/hooks/v1/tenants/acme/events", origin, keyOf(t, s, access.Viewer).Key, ""},
	} {
		if got := s.As(call.credential).Call("GET", call.path, "", "Origin", call.origin).Header.Get("Access-Control-Allow-Origin"); got != call.allowed {
			t.Errorf("%s from %s is allowed for %q, want %q", call.path, call.origin, got, call.allowed)
		}
	}
	v.send("GET", "/hooks/portal/acme", nil, "X-Time-Zone", "UTC", "Authorization", "Bearer "+testkit.AdminKey).want(http.StatusForbidden, "not a link")

	admin := signIn(t, s, testkit.AdminKey)
	named := newThings(t, s, testkit.NewReceiver(t).URL, "{}")
	for _, r := range routes(t) {
		if r.method != "GET" || strings.HasPrefix(r.pattern, "/assets") {
			continue
		}
		for _, link := range linkPattern.FindAllStringSubmatch(admin.get("/hooks"+named.Replace(r.pattern)).html, -1) {
			if !strings.HasPrefix(link[1], "/hooks/") {
				t.Errorf("%s leads to %s, outside the prefix", r.pattern, link[1])
			}
		}
	}
}
