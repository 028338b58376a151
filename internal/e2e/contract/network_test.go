package contract

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func (a *tenant) endpointByName() string {
	return strings.Replace(a.endpoint.URL, "127.0.0.1", "localhost", 1)
}

// wantGuarded requires that the tenant reaches its endpoint by neither address nor name.
func (a *tenant) wantGuarded(detail string) {
	a.t.Helper()
	a.call("POST", "/subscriptions", `{"url":"`+a.endpoint.URL+`"}`).Want(422, "url: 127.0.0.1", detail)
	a.sub = a.pombo.Subscribe(a.name, a.endpointByName())
	same(a.t, "the delivery", summaryOf(a.awaitEnd(a.publish())), "failed after 1 address_refused")
	a.manage("POST", "/test", "").Want(200, `"status_code":null`, "address refused")
	same(a.t, "the requests", len(a.received()), 0)
}

func TestANetworkIsAllowedForOneTenant(t *testing.T) {
	acme := start(t, "--allow-network", "acme=127.0.0.0/8", "--allow-http")
	other := acme.neighbour("other")
	acme.pombo.Subscribe("acme", other.endpointByName()+"/acme")
	acme.await(acme.publish(), client.Succeeded) // which leaves a connection that other must not borrow
	other.pombo.Subscribe("other", other.endpointByName())
	same(t, "the other's delivery", summaryOf(other.awaitEnd(other.publish())), "failed after 1 address_refused")
	acme.neighbour("third").wantGuarded("--allow-network")
}

func TestADeniedNetworkWinsOverAnAllowedOne(t *testing.T) {
	start(t, "--deny-network", "127.0.0.1").wantGuarded("denies")
}

func TestAPrivateAuthorityIsTrustedOnlyByCAFile(t *testing.T) {
	for name, want := range map[string]string{"with": "succeeded after 1", "without": "failed after 2 retries_exhausted"} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(testkit.NewReceiver(t))
			server.EnableHTTP2 = true
			server.StartTLS()
			t.Cleanup(server.Close)
			flags, file := []string{"--retry-schedule", "10ms"}, filepath.Join(t.TempDir(), "ca.pem")
			if name == "with" {
				certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
				same(t, "saving it", os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(certificate, "\n", "\r\n")), 0o600), nil)
				flags = append(flags, "--ca-file", file)
			}
			acme := start(t, flags...)
			acme.pombo.Subscribe("acme", server.URL)
			d := acme.awaitEnd(acme.publish())
			same(t, "the delivery", summaryOf(d), want)
			same(t, "whether the error names the certificate", strings.Contains(d.Attempts[0].Error, "certificate"), name == "without")
		})
	}
}

// deadAddress refuses connections until revive. An old connection holds its port
// meanwhile, so that no other server is given it.
func deadAddress(t *testing.T) (address string, revive func(http.Handler)) {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	address = listener.Addr().String()
	near, far := testkit.Must(net.Dial("tcp", address))(t), testkit.Must(listener.Accept())(t)
	t.Cleanup(func() { near.Close(); far.Close() })
	return address, func(handler http.Handler) {
		server := &httptest.Server{Listener: testkit.Must(net.Listen("tcp", address))(t), Config: &http.Server{Handler: handler}}
		server.Start()
		t.Cleanup(server.Close)
	}
}

func TestAReceiverThatIsDownAndThenUp(t *testing.T) {
	acme := start(t, "--retry-schedule", strings.Repeat("300ms,", 19)+"30s", "--breaker-threshold", "100")
	address, revive := deadAddress(t)
	acme.pombo.Subscribe("acme", "http://"+address+"/?token=in-the-query")
	id := acme.publish()
	acme.awaitReason(id, "retry_scheduled")
	revive(acme.endpoint)
	first := acme.await(id, client.Succeeded).Attempts[0]
	same(t, "the first attempt", first.Error, "dial tcp "+address+": connect: connection refused")
}

func TestAnEgressProxyThatIsDownUsesNoAttempt(t *testing.T) {
	address, revive := deadAddress(t)
	acme := start(t, "--egress-proxy", "http://pombo:sesame@"+address, "--deny-network", "other=127.0.0.0/8", "--breaker-threshold", "1")
	acme.pombo.Subscribe("acme", acme.endpoint.URL+"/hook?a=b")
	id := acme.publish()
	same(t, "the delivery", acme.awaitReason(id, "held").AttemptCount, 0)

	proxy := testkit.NewReceiver(t, http.StatusProxyAuthRequired, 200)
	revive(proxy)
	same(t, "the delivery", summaryOf(acme.awaitEnd(id)), "succeeded after 1")
	request := proxy.Requests()[1]
	same(t, "what the proxy got", request.RequestURI+" "+request.Header.Get("Proxy-Authorization"), acme.endpoint.URL+"/hook?a=b Basic cG9tYm86c2VzYW1l")
	wantNone(t, "the log", acme.pombo.Log(), "sesame")

	acme.neighbour("other").wantGuarded("denies")
	same(t, "the requests to the proxy, and past it", []int{len(proxy.Requests()), len(acme.received())}, []int{2, 0})
}

func TestASOCKSProxyThatRefusesOurPasswordUsesNoAttempt(t *testing.T) {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			for _, answer := range []string{"\x05\x02", "\x01\x01"} { // asks for a password, then refuses it
				_, _ = conn.Read(make([]byte, 512))
				_, _ = io.WriteString(conn, answer)
			}
			conn.Close()
		}
	}()
	acme := start(t, "--egress-proxy", "socks5://pombo:sesame@"+listener.Addr().String())
	acme.pombo.Subscribe("acme", acme.endpoint.URL)
	same(t, "the attempts", acme.awaitReason(acme.publish(), "held").AttemptCount, 0)
	testkit.Eventually(t, "the cause in the log", func() bool { return strings.Contains(acme.pombo.Log(), "refused pombo's credentials") })
	wantNone(t, "the log", acme.pombo.Log(), "sesame")
}

func TestAFirewallThatWantsAnAcceptHeader(t *testing.T) {
	acme := start(t)
	acme.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		if r.Header.Get("Accept") == "" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	acme.pombo.Subscribe("acme", acme.endpoint.URL)
	same(t, "the delivery", summaryOf(acme.awaitEnd(acme.publish())), "succeeded after 1")
}

func TestASchemaReadsNoFileAndNoNetwork(t *testing.T) {
	acme := start(t)
	acme.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) { _, _ = io.WriteString(w, "{}") })
	file := filepath.Join(t.TempDir(), "schema.json")
	same(t, "saving a schema", os.WriteFile(file, []byte("{}"), 0o600), nil)
	for _, keyword := range []string{"$ref", "$dynamicRef", "$schema"} {
		for _, target := range []string{acme.endpoint.URL, "file://" + file} {
			acme.pombo.Call("PUT", "/v1/event-types/a", `{"schema":{"`+keyword+`":"`+target+`"}}`).Want(422, "may only point inside the schema")
		}
	}
	same(t, "the requests", len(acme.received()), 0)
}
