package console_test

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
)

// A visitor asks for pages without a browser. It sends its session under both
// cookies' names and to every path, as no browser would.
type visitor struct {
	t       testing.TB
	url     string
	session access.Session
}

type answer struct {
	*http.Response
	t    testing.TB
	html string
}

func signIn(t testing.TB, s *testkit.Service, key string) visitor {
	t.Helper()
	v := visitor{t: t, url: s.URL}
	entered := v.post("/sign-in", "key", key)
	if entered.StatusCode == http.StatusTemporaryRedirect { // a token signs in at its tenant's path
		entered = v.post(entered.Header.Get("Location"), "key", key)
	}
	v.session = access.Session(entered.want(http.StatusSeeOther).Cookies()[0].Value)
	return v
}

func (v visitor) get(path string) answer { return v.send("GET", path, nil) }

// post sends a form with the session's token. fields are names and values in turn.
func (v visitor) post(path string, fields ...string) answer {
	form := url.Values{"form_token": {v.session.FormToken()}}
	for ; len(fields) > 0; fields = fields[2:] {
		form.Add(fields[0], fields[1])
	}
	return v.send("POST", path, form)
}

func (v visitor) send(method, path string, form url.Values, headers ...string) answer {
	v.t.Helper()
	request := testkit.Must(http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(form.Encode())))(v.t)
	request.Header.Set("Accept", "text/html")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Cookie", "pombo_console="+string(v.session)+"; pombo_portal="+string(v.session))
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response, v.t, string(testkit.Must(io.ReadAll(response.Body))(v.t))}
}

// want ends the test unless the answer has the status, and its page holds each of texts.
func (a answer) want(status int, texts ...string) answer {
	a.t.Helper()
	_, page, _ := strings.Cut(html.UnescapeString(a.html), "<main")
	if a.StatusCode != status {
		a.t.Fatalf("%s %s: got %d, want %d\n%.1500s", a.Request.Method, a.Request.URL, a.StatusCode, status, page)
	}
	for _, text := range texts {
		if !strings.Contains(page, text) {
			a.t.Fatalf("%s %s: the page lacks %q\n%.6000s", a.Request.Method, a.Request.URL, text, page)
		}
	}
	return a
}

// next returns where a form that succeeded leads.
func (a answer) next() string {
	a.t.Helper()
	return a.want(http.StatusSeeOther).Header.Get("Location")
}
