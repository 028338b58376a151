package outbound

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/testservers"
)

func client(tokenURL string) *Auth {
	return &Auth{Type: OAuth2, TokenURL: tokenURL, ClientID: "pombo", ClientSecret: "sesame"}
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestCheckingAuth(t *testing.T) {
	for _, auth := range []*Auth{nil, client("https://a.test"), {Type: Basic, Username: "key"}, {Type: Basic, Password: "a:b"}} {
		if err := auth.Check(); err != nil {
			t.Errorf("%+v: got %v", auth, err)
		}
	}
	for want, auth := range map[string]Auth{
		"auth.type: must be":              {},
		"auth.username: is required":      {Type: Basic},
		"auth.username: must not hold":    {Type: Basic, Username: "open:sesame"},
		"auth.password: has a line break": {Type: Basic, Username: "a", Password: "sesame\n"},
		"auth.password: is longer":        {Type: Basic, Password: strings.Repeat("sesame", 1000)},
		"auth.scopes: belongs to":         {Type: Basic, Username: "a", Scopes: []string{"a"}},
		"auth.client_secret: is required": {Type: OAuth2, TokenURL: "a", ClientID: "a"},
		"auth.scopes: has an empty":       {Type: OAuth2, TokenURL: "a", ClientID: "a", ClientSecret: "a", Scopes: []string{""}},
	} {
		if err := auth.Check(); !problem.Is(err, 422) || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBasicAuthIsSentAndItsEchoHidden(t *testing.T) {
	request := requestTo(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		username, password, _ := r.BasicAuth()
		fmt.Fprint(w, username == "zoë" && password == "a:b", r.Header["Authorization"])
	}))
	request.Auth, request.Header = &Auth{Type: Basic, Username: "zoë", Password: "a:b"}, http.Header{"authorization": {"old"}}
	if reply := newSender(t).Post(t.Context(), request); reply.Body != "true [Basic [hidden]]" {
		t.Errorf("got %+v", reply)
	}
}

func TestARealOAuth2Server(t *testing.T) {
	node, port := testservers.Require(t, "node"), testservers.FreePort(t)
	if _, err := os.Stat("testdata/oidc/node_modules"); err != nil {
		testservers.Missing(t, "oidc-provider (npm ci in internal/outbound/testdata/oidc)")
	}
	testservers.Start(t, exec.Command(node, "testdata/oidc/server.js", port), "127.0.0.1:"+port)
	sender, base := newSender(t), "http://127.0.0.1:"+port
	auth := Auth{Type: OAuth2, TokenURL: base + "/token", ClientID: "pombo:1", ClientSecret: "open sesame+/%&=", Scopes: []string{"hooks:write", "hooks:read"}}
	send := func(owner, path string, auth Auth) Reply {
		request := requestTo(t, base+path)
		request.Owner, request.Auth = owner, &auth
		return sender.Post(t.Context(), request)
	}
	wantToken := func(reply Reply, number int, statuses ...int) {
		t.Helper()
		if wantReply(t, reply, statuses...); reply.Body != fmt.Sprintf("token %d for hooks:write hooks:read", number) {
			t.Errorf("got %+v, want token %d", reply, number)
		}
	}

	var senders sync.WaitGroup
	for range 20 {
		senders.Go(func() { wantToken(send("a", "/hook", auth), 1, 200) })
	}
	senders.Wait()
	wantToken(send("a", "/hook?revoke", auth), 1, 200)
	wantToken(send("a", "/hook", auth), 2, 401, 200)
	wantToken(send("b", "/hook", auth), 3, 200)

	wrongSecret, wrongScope := auth, auth
	wrongSecret.ClientSecret, wrongScope.Scopes = "wrong", []string{"admin"}
	wantFault(t, send("a", "/hook", wrongSecret), NoToken, "auth.token_url: it answered 401 invalid_client")
	wantFault(t, send("a", "/hook", wrongScope), NoToken, "invalid_scope")
}

func TestA401RenewsTheTokenOnce(t *testing.T) {
	var issued atomic.Int32
	request := requestTo(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	request.Auth = client(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if issued.Add(1) > 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		say(w, `{"access_token":"same"}`)
	}))
	sender := newSender(t)
	wantReply(t, sender.Post(t.Context(), request), 401, 401)
	reply := sender.Post(t.Context(), request)
	wantReply(t, reply, 401, 0)
	wantFault(t, reply, NoToken, "503")
}

func TestATokenIsRenewedEarlyWhileTheOldOneServes(t *testing.T) {
	var elapsed atomic.Int64
	answers := make(chan string, 1)
	request := requestTo(t, serve(t, func(w http.ResponseWriter, r *http.Request) { say(w, strings.ToUpper(r.Header.Get("Authorization"))) }))
	request.Auth = client(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if token := <-answers; token != "" {
			say(w, `{"access_token":"`+token+`","expires_in":100}`)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	sender := newSender(t)
	source, start := sender.tokenSourceFor(request), time.Now()
	source.now = func() time.Time { return start.Add(time.Duration(elapsed.Load()) * time.Second) }
	want := func(second int64, token string) {
		t.Helper()
		elapsed.Store(second)
		if reply := sender.Post(t.Context(), request); reply.Body != "BEARER "+token {
			t.Fatalf("after %d s: got %+v, want %s", second, reply, token)
		}
	}
	renewWith := func(token string) {
		answers <- token
		eventually(t, "the renewal", func() bool {
			source.mu.Lock()
			defer source.mu.Unlock()
			return source.fetching == nil && len(answers) == 0
		})
	}
	answers <- "one"
	want(0, "ONE")
	want(76, "ONE")
	renewWith("")
	want(77, "ONE")
	want(85, "ONE")
	renewWith("two")
	want(86, "TWO")
	answers <- "three"
	want(500, "THREE")
}

func TestTokenEndpointsAsPeopleWriteThem(t *testing.T) {
	for _, body := range []string{"\uFEFF" + `{"access_token":"abc","token_type":"bearer","expires_in":"3599"}`, "access_token=abc&token_type=BearerToken\n"} {
		s := serveTLS(t, true, func(c *tls.Config) { c.ClientAuth = tls.RequireAndVerifyClientCert }, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Authorization") == "Bearer abc":
			case r.PostFormValue("client_secret") == "sesame" && r.PostFormValue("audience") == "api":
				say(w, body) // as text/plain
			default:
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		request := s.requestAs(t, "a")
		request.Auth = client(s.url)
		request.Auth.Audience = "api"
		wantReply(t, newSender(t).Post(t.Context(), request), 200)
	}
}

func TestATokenEndpointsFailureIsExplainedWithoutCredentials(t *testing.T) {
	untouched := "http://" + listen(t, func(net.Conn) { t.Error("a request was sent") })
	const start = "HTTP/1.1 200 OK\r\n\r\n"
	for response, want := range map[string]string{
		"": "closed before a response",
		"HTTP/1.1 307 Go\r\nLocation: " + untouched + "\r\n\r\n":                          "307, and redirects are not followed",
		"HTTP/1.1 400 sesame\r\n\r\n" + `{"error":"sesame","error_description":"sesame"}`: "it answered 400",
		start + "<p>sesame": "without a usable access_token", start + `{"access_token":"sesame\r\nX: y"}`: "without a usable access_token",
		start + `{"access_token":"` + strings.Repeat("sesame", 20_000) + `"}`: "64 KiB", start + "access_token=" + strings.Repeat("sesame", 20_000): "64 KiB",
	} {
		request := requestTo(t, untouched)
		request.Auth = client("http://" + listen(t, answer(response)) + "/?key=sesame")
		reply := newSender(t).Post(t.Context(), request)
		if wantFault(t, reply, NoToken, want); strings.Contains(fmt.Sprint(reply), "sesame") {
			t.Errorf("got %+v", reply)
		}
	}

	sender, request := newSender(t), requestTo(t, untouched)
	request.Auth, request.Timeout = client("http://"+listen(t, hang)), 50*time.Millisecond
	wantFault(t, sender.Post(t.Context(), request), NoToken, "timeout")
	sender = newSender(t)
	sender.config.Guard, request.Auth, request.Timeout = Guard{AllowHTTP: true}, client(untouched), time.Minute
	wantFault(t, sender.Post(t.Context(), request), NoToken, "address refused")
}

func BenchmarkPost(b *testing.B) {
	for _, protocol := range []string{"HTTP1", "HTTP2"} {
		s := serveTLS(b, protocol == "HTTP2", func(c *tls.Config) { c.ClientAuth = tls.VerifyClientCertIfGiven }, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/token" {
				say(w, `{"access_token":"`+strings.Repeat("a", 800)+`","expires_in":3600}`)
			}
		})
		withToken := s.request(b)
		withToken.Auth = client(s.url + "/token")
		for _, c := range []struct {
			name    string
			request Request
		}{{"plain", s.request(b)}, {"mTLS", s.requestAs(b, "a")}, {"OAuth2", withToken}} {
			b.Run(protocol+"/"+c.name, func(b *testing.B) {
				sender, request := newSender(b), c.request
				request.Body, request.Header = make([]byte, 1024), http.Header{"Content-Type": {"application/json"}}
				b.ReportAllocs()
				b.SetParallelism(8)
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						if reply := sender.Post(b.Context(), request); reply.Status != http.StatusOK {
							b.Errorf("got %+v", reply)
						}
					}
				})
			})
		}
	}
}
