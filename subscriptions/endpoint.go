package subscriptions

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
)

const (
	mostHeaders = 20
	headerBytes = 8 << 10
)

// applyEndpoint changes the URL, and the credentials that go to it.
func (r *Registry) applyEndpoint(e *edit, change Change) (err error) {
	before, user := e.Target, (*url.Userinfo)(nil)
	change.URL.ApplyTo(&e.URL)
	if e.URL, user, err = normalURL("url", e.URL); err != nil {
		return err
	}
	if e.Target, err = url.Parse(e.URL); err != nil {
		return err
	}
	if user != nil {
		if change.Auth.Value != nil {
			return problem.Invalid("url: holds a user name or a password, and auth is given too; give one of them")
		}
		password, _ := user.Password()
		change.Auth.Given, change.Auth.Value = true, &outbound.Auth{Type: "basic", Username: user.Username(), Password: password}
	}
	if before == nil || *before != *e.Target {
		if err := r.config.Guard.CheckURL(e.Tenant, e.Target); err != nil {
			return problem.Invalid("url: %s: %v", e.Target.Hostname(), err)
		}
		e.reset = true // what the old endpoint did says nothing of the new one
	}
	if before != nil && !sameOrigin(before, e.Target) {
		if err := e.private.checkGivenAgain(change); err != nil {
			return err
		}
	}
	return r.applyCredentials(e, change)
}

// checkGivenAgain keeps credentials from being sent to a new origin unasked.
func (p private) checkGivenAgain(change Change) error {
	const advice = "%s: must be given again, or as %s, when url moves to another origin, so that its credentials are not sent there unasked"
	switch {
	case len(p.Headers) > 0 && !change.Headers.Given:
		return problem.Invalid(advice, "headers", "{}")
	case p.Auth != nil && !change.Auth.Given:
		return problem.Invalid(advice, "auth", "null")
	case p.TLS != outbound.TLS{} && !change.TLS.Given:
		return problem.Invalid(advice, "tls", "null")
	}
	return nil
}

func (r *Registry) applyCredentials(e *edit, change Change) (err error) {
	if change.Headers.Given {
		if e.private.Headers, err = normalHeaders(change.Headers.Value); err != nil {
			return err
		}
	}
	if change.Auth.Given {
		if e.private.Auth, err = r.normalAuth(e.Tenant, change.Auth.Value); err != nil {
			return err
		}
	}
	if change.TLS.Given {
		e.private.TLS = change.TLS.Value
		if e.private.CertificateEnds, err = e.private.TLS.Check(); err != nil {
			return err
		}
	}
	switch {
	case e.private.Auth != nil && canonical(e.private.Headers)["Authorization"] != "":
		return problem.Invalid("auth: sets Authorization, which headers has too; give one of them")
	case e.private.TLS != outbound.TLS{} && e.Target.Scheme != "https":
		return problem.Invalid("tls: needs a url that starts with https://")
	}
	return nil
}

func (r *Registry) normalAuth(tenant string, given *outbound.Auth) (_ *outbound.Auth, err error) {
	if err := given.Check(); err != nil || given == nil || given.TokenURL == "" {
		return given, err
	}
	auth, user := *given, (*url.Userinfo)(nil)
	if auth.TokenURL, user, err = normalURL("auth.token_url", auth.TokenURL); err != nil {
		return nil, err
	}
	target, err := url.Parse(auth.TokenURL)
	if err != nil || user != nil {
		return nil, cmp.Or(err, problem.Invalid("auth.token_url: must not hold a user name or password; give them as client_id and client_secret"))
	}
	if err := r.config.Guard.CheckURL(tenant, target); err != nil {
		return nil, problem.Invalid("auth.token_url: %s: %v", target.Hostname(), err)
	}
	return &auth, nil
}

// ourHeaders are pombo's own, and those that govern the connection. The idempotency keys are
// here because a fixed one would make every request look like a repeat of the first.
var ourHeaders = []string{
	"Content-Type", "User-Agent", "X-Attempt", "Webhook-Batch",
	"Host", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Keep-Alive", "Upgrade", "Te", "Trailer", "Expect",
	"Proxy-Authorization", "Proxy-Connection", "Idempotency-Key", "X-Idempotency-Key",
}

// CheckHeaderName returns an error that names field unless name is free for use.
func CheckHeaderName(field, name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return problem.Invalid("%s: %.60q is not a header name", field, name)
	}
	if slices.Contains(ourHeaders, http.CanonicalHeaderKey(name)) {
		return problem.Invalid("%s: %s is the sender's to set", field, name)
	}
	return nil
}

// normalHeaders keeps each name's case, on which some endpoints insist. Its errors never quote a value.
func normalHeaders(given map[string]string) (map[string]string, error) {
	if len(given) > mostHeaders || sizeOf(given) > headerBytes {
		return nil, problem.Invalid("headers: may have %d headers and %d bytes at most", mostHeaders, headerBytes)
	}
	headers, seen := map[string]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := CheckHeaderName("headers", name); err != nil {
			return nil, err
		}
		switch headers[name] = strings.Trim(given[name], " \t"); {
		case seen[strings.ToLower(name)]:
			return nil, problem.Invalid("headers: %s is given twice; give it once", name)
		case !httpguts.ValidHeaderFieldValue(headers[name]):
			return nil, problem.Invalid("headers: the value of %s has a line break or another control character", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return headers, nil
}

func canonical(headers map[string]string) map[string]string {
	renamed := make(map[string]string, len(headers))
	for name, value := range headers {
		renamed[http.CanonicalHeaderKey(name)] = value
	}
	return renamed
}
