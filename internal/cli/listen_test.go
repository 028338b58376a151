package cli_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/signing"
)

func wantSigned(t *testing.T, request testkit.Request, secret string) {
	t.Helper()
	keys, header, body := testkit.Must(signing.NewKeys(secret))(t), request.Header, []byte(request.Body)
	standard := signing.StandardHeaders{ID: request.EventID, Timestamp: header.Get("Webhook-Timestamp"), Signature: header.Get("Webhook-Signature")}
	for _, err := range []error{
		signing.Verify(keys, header.Get("X-Signature"), body, time.Now(), time.Hour),
		signing.VerifyStandard(keys, standard, body, time.Now(), time.Hour),
	} {
		if err != nil {
			t.Errorf("%s: %v", request.EventID, err)
		}
	}
}

func TestListenForwardsWhatAReceiverWouldGet(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	remote, local := testkit.NewReceiver(t), testkit.NewReceiver(t)
	local.Handle(func(w http.ResponseWriter, _ testkit.Request) {
		http.Error(w, "oops\x1b[2J", http.StatusInternalServerError)
	})
	service.Publish("acme", "before", "0")
	service.Subscribe("acme", remote.URL)

	listen := shellAt(t, service.URL, sh.ok("portal", "--token")).start("listen", "-t", "acme", "--forward-to", strings.TrimPrefix(local.URL, "http://")+"/in?a=1")
	listen.err.await(t, "Forwarding")
	id := service.Publish("acme", "a", awkwardData)
	listen.out.await(t, id)
	listen.interrupt()
	if status := listen.wait(); status != 0 {
		t.Errorf("exited %d: %s", status, &listen.err)
	}

	holds(t, listen.out.String(), "a "+id+" 500 Internal Server Error", `oops\x1b[2J`)
	got, want := local.Requests(), remote.Await(1)[0]
	if len(got) != 1 || got[0].Body != want.Body || got[0].RequestURI != "/in?a=1" {
		t.Fatalf("got %+v, want %s", got, want.Body)
	}
	for _, name := range []string{"Content-Type", "User-Agent", "X-Attempt", "Webhook-Id"} {
		if got[0].Header.Get(name) != want.Header.Get(name) {
			t.Errorf("got %v, want %v", got[0].Header, want.Header)
		}
	}
	wantSigned(t, got[0], regexp.MustCompile(`whsec_[^;]+`).FindString(listen.err.String()))
}

func TestListenActsAsASubscription(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	local := testkit.NewReceiver(t)
	subscription := service.Subscribe("acme", local.URL, `"paused":true`, `"body":"raw"`, `"filter":"data > 1"`)
	listen := sh.start("listen", "--forward-to", local.URL, "--subscription", subscription.ID, "--json")
	listen.err.await(t, "Forwarding")
	service.Publish("acme", "a", "1")
	listen.out.await(t, `{"event_id":"`+service.Publish("acme", "a", "2")+`"`)

	holds(t, listen.out.String(), `"status_code":200`)
	if got := local.Requests(); len(got) != 1 || got[0].Body != "2" {
		t.Fatalf("got %+v", got)
	}
	wantSigned(t, local.Requests()[0], subscription.Secret)
}

func TestListenSignsWithTheSubscriptionsProfilesAndSaysWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	local := testkit.NewReceiver(t)
	service.Call("PUT", "/v1/signing-profiles/ours", `{"algorithm":"hmac-sha256","content":"{body}","encoding":"hex","headers":{"X-Ours":"{signature}"}}`).Want(http.StatusCreated)
	subscription := service.Subscribe("acme", local.URL, `"paused":true`, `"signing":["github","ours"]`, `"body":"cloudevents"`)
	listen := sh.start("listen", "--forward-to", local.URL, "--subscription", subscription.ID, "--json")
	listen.err.await(t, "Forwarding")
	listen.out.await(t, `{"event_id":"`+service.Publish("acme", "a", "1")+`"`)

	holds(t, listen.err.String(), "gets other bodies")
	if got := local.Requests()[0].Header; got.Get("X-Hub-Signature-256") == "" || got.Get("X-Ours") == "" || got.Get("X-Signature") != "" {
		t.Errorf("got %v", got)
	}
}

func TestListenLosesNothingWhileEitherSideIsDown(t *testing.T) {
	t.Parallel()
	service, local := testkit.Start(t), testkit.NewReceiver(t)
	var down atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(service.URL))(t))
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ModifyResponse = func(*http.Response) error {
		if down.Load() {
			return http.ErrAbortHandler
		}
		return nil
	}
	link := httptest.NewServer(proxy)
	t.Cleanup(link.Close)

	address := "127.0.0.1:" + testservers.FreePort(t)
	listen := shellAt(t, link.URL, testkit.AdminKey).start("listen", "-t", "acme", "--forward-to", address, "--secret", "a secret of my own")
	listen.err.await(t, "Forwarding")
	down.Store(true)
	ids := []string{service.Publish("acme", "a", "1"), service.Publish("acme", "a", "2")}
	listen.err.await(t, "Waiting for pombo")
	down.Store(false)
	listen.err.await(t, "Waiting for "+address)

	late := &httptest.Server{Listener: testkit.Must(net.Listen("tcp", address))(t), Config: &http.Server{Handler: local}}
	late.Start()
	t.Cleanup(late.Close)
	ids = append(ids, service.Publish("acme", "a", "3"))
	for i, request := range local.Await(len(ids)) {
		if wantSigned(t, request, "a secret of my own"); request.EventID != ids[i] {
			t.Errorf("request %d was %s, want %s", i, request.EventID, ids[i])
		}
	}
}

func TestListenToASelfSignedServerNeedsInsecure(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	local := testkit.NewReceiver(t)
	server := httptest.NewTLSServer(local)
	t.Cleanup(server.Close)
	strict := sh.start("listen", "--forward-to", server.URL)
	lax := sh.start("listen", "--forward-to", server.URL, "--insecure", "--signing", "ed25519,github")
	strict.err.await(t, "Forwarding")
	lax.err.await(t, "Forwarding")
	service.Publish("acme", "a.b", "1")
	strict.out.await(t, "add --insecure")
	lax.out.await(t, "200 OK")

	got := local.Requests()
	if len(got) != 1 || got[0].Header.Get("X-GitHub-Event") != "a.b" || got[0].Header.Get("X-Signature") != "" {
		t.Fatalf("got %+v", got)
	}
	public := testkit.Must(signing.NewKeys(regexp.MustCompile(`whpk_\S+`).FindString(lax.err.String())))(t)
	testkit.Must(signing.Builtin("ed25519").Verify(got[0].Header, public, []byte(got[0].Body), time.Now(), time.Hour))(t)
}

func TestListenEndsWithItsToken(t *testing.T) {
	t.Parallel()
	service := testkit.Start(t)
	token := testkit.Must(service.Tenant("acme").CreateToken(t.Context(), 0))(t)
	listen := shellAt(t, service.URL, token.Token).start("listen", "-t", "acme", "--forward-to", testkit.NewReceiver(t).URL)
	listen.err.await(t, "Forwarding")
	service.Call("DELETE", "/v1/tenants/acme/tokens/"+token.ID, "").Want(http.StatusNoContent)
	service.Publish("acme", "a", "1")
	if status := listen.wait(); status != 1 {
		t.Errorf("exited %d", status)
	}
	holds(t, listen.err.String(), "HTTP 401")
}
