package contract

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/backup"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// startOnFiles is start with a SQLite database. wantHidden requires that no answer, log, export or file of that service holds the texts.
func startOnFiles(t *testing.T, flags ...string) (acme *tenant, wantHidden func(texts ...string)) {
	dir := t.TempDir()
	acme = start(t, append([]string{"--data-dir", dir, "--database", dir + "/pombo.db", "--log-level", "debug"}, flags...)...)
	return acme, func(texts ...string) {
		t.Helper()
		paths := []string{"/subscriptions", "/audit"}
		for _, d := range acme.deliveries("") {
			paths = append(paths, "/deliveries/"+d.ID)
		}
		for _, path := range paths {
			wantNone(t, path, acme.call("GET", path, "").Want(200).Body, texts...)
		}
		wantNone(t, "a test's answer", acme.manage("POST", "/test", "").Want(200).Body, texts...)
		wantNone(t, "a preview", acme.manage("POST", "/preview", `{"type":"a","data":1}`).Want(200).Body, texts...)
		wantNone(t, "the log", acme.pombo.Log(), texts...)

		var export strings.Builder
		testkit.Must(backup.Export(t.Context(), acme.pombo.App.Stores.Store, &export, func(_, _ int64) {}))(t)
		// Another process reads the files, since closing one here would drop this process's SQLite locks.
		files := testkit.Must(exec.Command("cat", dir+"/pombo.db", dir+"/pombo.db-wal").Output())(t)
		for name, content := range map[string]string{"the export": export.String(), "the database's files": string(files)} {
			same(t, "whether the URL can be read in "+name, strings.Contains(content, acme.sub.URL), true)
			wantNone(t, name, content, texts...)
		}
	}
}

func TestOAuth2(t *testing.T) {
	acme, wantHidden := startOnFiles(t, "--retry-schedule", "12h")
	var issued, oldestValid atomic.Int64
	issue := func(w http.ResponseWriter, r testkit.Request) {
		if id, secret, _ := r.BasicAuth(); id != "the-client" || secret != "the-client-secret" || !strings.Contains(r.Body, "scope=hooks") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"the-token-%d","token_type":"Bearer","expires_in":3600}`, issued.Add(1))
	}
	acme.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		number, err := strconv.ParseInt(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer the-token-"), 10, 64)
		if err != nil || number < oldestValid.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	issuer := testkit.NewReceiver(t, http.StatusServiceUnavailable)
	acme.subscribe(`"auth":{"type":"oauth2","token_url":"` + issuer.URL + `","client_id":"the-client","client_secret":"the-client-secret","scopes":["hooks"]}`)

	waiting := acme.awaitReason(acme.publish(), "retry_scheduled")
	acme.call("GET", "/deliveries/"+waiting.ID, "").Want(200, "no token from auth.token_url: it answered 503")
	same(t, "the requests without a token", len(acme.received()), 0)

	issuer.Handle(issue)
	testkit.Eventually(t, "a test to get a token", func() bool { return field(acme.manage("POST", "/test", "").Want(200), "status_code") == "200" })
	acme.manage("POST", "/resume", "").Want(200)
	acme.publishMany(20)
	acme.awaitIdle()
	same(t, "the successes and the tokens", []int{len(acme.deliveries(client.Succeeded)), int(issued.Load())}, []int{21, 1})

	oldestValid.Store(2)
	acme.await(acme.publish(), client.Succeeded)
	same(t, "the tokens once the first is revoked", issued.Load(), 2)

	acme.manage("PATCH", "", `{"url":"`+testkit.NewReceiver(t).URL+`"}`).Want(422, "auth: must be given again")
	wantHidden("the-client-secret", "the-token-")
}

func TestMutualTLS(t *testing.T) {
	acme, wantHidden := startOnFiles(t, "--retry-schedule", "10ms")
	operator := acme.neighbour("_pombo")
	operator.subscribe(`"event_types":["pombo.certificate.expiring"]`)
	authority := testservers.Authority(t)
	server := httptest.NewUnstartedServer(acme.endpoint)
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{authority.Issue(t, "127.0.0.1").Pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authority.Pool(),
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	lasting := func(name string, days time.Duration) *testservers.Certificate {
		return authority.Sign(t, &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(days * 24 * time.Hour),
		}, nil)
	}
	tlsOf := func(cert, key string) string {
		return fmt.Sprintf(`"tls":{"cert":%q,"key":%q,"ca":%q}`, cert, key, authority.PEM)
	}
	long, short := lasting("long", 90), lasting("short", 10)

	acme.call("POST", "/subscriptions", `{"url":"`+server.URL+`",`+tlsOf(long.PEM, short.KeyPEM)+`}`).Want(422, "tls")
	acme.sub = acme.pombo.Subscribe("acme", server.URL, tlsOf(long.PEM, long.KeyPEM))
	acme.await(acme.publish(), client.Succeeded)

	// Neither the open connection nor the trust in the authority passes to another subscription.
	for name, settings := range map[string][]string{"trusting": {tlsOf("", "")}, "plain": nil} {
		other := acme.neighbour(name)
		other.pombo.Subscribe(name, server.URL, settings...)
		same(t, "the delivery of "+name, summaryOf(other.awaitEnd(other.publish())), "failed after 2 retries_exhausted")
	}

	ends := quoted(short.Pair.Leaf.NotAfter.UTC())
	acme.manage("PATCH", "", `{`+tlsOf(short.PEM, short.KeyPEM)+`}`).Want(200, `"cert_expires_at":`+ends, `"has_ca":true`)
	acme.await(acme.publish(), client.Succeeded)
	var callers []string
	for _, request := range acme.endpoint.Requests() {
		callers = append(callers, request.TLS.PeerCertificates[0].Subject.CommonName)
	}
	same(t, "the client certificates", callers, []string{"long", "short"})
	if notice := operator.endpoint.Await(1)[0].Body; !strings.Contains(notice, `"expires_at":`+ends) || !strings.Contains(notice, acme.sub.ID) {
		t.Errorf("the first notice is %s, want one of the certificate that ends at %s", notice, ends)
	}

	acme.manage("PATCH", "", `{"url":"https://127.0.0.1:1"}`).Want(422, "tls: must be given again")
	secondLine := func(text string) string { return strings.Split(text, "\n")[2] } // the first is much the same in every key
	wantHidden("PRIVATE KEY", secondLine(long.KeyPEM), secondLine(short.KeyPEM))
}
