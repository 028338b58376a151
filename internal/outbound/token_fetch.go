package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const tokenReplyBytes = 64 << 10

// fetchToken returns an Authorization header and how long it lasts, or else why there is none.
func (s *Sender) fetchToken(ctx context.Context, config *clientcredentials.Config, request Request) (string, time.Duration, Reply) {
	endpoint := &tokenEndpoint{sender: s, request: request}
	issued, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: endpoint}))
	// The library's error quotes the URL and the reply, so the reason is taken from the reply instead.
	if err != nil || !httpguts.ValidHeaderFieldValue(issued.AccessToken) {
		return "", 0, tokenFailure(endpoint.reply)
	}
	lifetime := assumedTokenLifetime
	if left := time.Until(issued.Expiry); left > 0 {
		lifetime = min(left, longestTokenLifetime)
	}
	return "Bearer " + issued.AccessToken, lifetime, Reply{}
}

// A tokenEndpoint carries the library's requests as a webhook's are carried: past the guard, through
// the proxy, and with the subscription's TLS.
type tokenEndpoint struct {
	sender  *Sender
	request Request // the webhook's tenant, User-Agent, TLS and timeout
	reply   Reply   // the latest
}

var errTokenRefused = errors.New("no token")

func (e *tokenEndpoint) RoundTrip(post *http.Request) (*http.Response, error) {
	defer post.Body.Close()
	if !e.mayAsk() {
		return nil, errTokenRefused
	}
	form, _ := io.ReadAll(post.Body) // It is in memory.
	header := post.Header.Clone()
	header.Set("Accept", "application/json")
	if agent := e.request.Header["User-Agent"]; agent != nil {
		header["User-Agent"] = agent
	}
	e.reply = e.sender.send(post.Context(), Request{
		Tenant: e.request.Tenant, URL: post.URL, Header: header, Body: form, TLS: e.request.TLS, Timeout: e.request.Timeout, forToken: true,
	}, "")
	if e.reply.Status/100 != 2 {
		return nil, errTokenRefused
	}

	// The library goes by Content-Type, which home-made servers get wrong.
	body, kind := strings.TrimSpace(strings.TrimPrefix(e.reply.Body, "\uFEFF")), "application/x-www-form-urlencoded"
	if strings.HasPrefix(body, "{") {
		kind = "application/json"
	} else if len(e.reply.Body) == tokenReplyBytes {
		return nil, errTokenRefused // A form that was cut short would still parse.
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

// mayAsk reports whether a request could help. The library sends the client's secret in a header,
// and after any failure sends it again in the form, which would hide a more telling answer.
func (e *tokenEndpoint) mayAsk() bool {
	switch status := e.reply.Status; {
	case e.reply.Fault != NoFault, status/100 == 3, status == http.StatusTooManyRequests, status > http.StatusInternalServerError:
		return false
	default:
		code := oauth2Error.FindString(e.reply.Body)
		return code != "invalid_scope" && code != "invalid_target"
	}
}

// Only the standard's error codes are quoted, since the rest of a reply may echo the credentials.
var oauth2Error = regexp.MustCompile(`\b(invalid_(request|client|grant|scope|target)|unauthorized_client|unsupported_grant_type|access_denied)\b`)

func tokenFailure(reply Reply) Reply {
	if reply.Fault == Ours {
		return Reply{Fault: Ours, Error: reply.Error}
	}
	cause := reply.Error
	if reply.Fault == NoFault {
		cause = strings.TrimSpace(fmt.Sprintf("it answered %d %s", reply.Status, oauth2Error.FindString(reply.Body)))
	}
	switch reply.Status / 100 {
	case 2:
		cause += " without a usable access_token in its first 64 KiB"
	case 3:
		cause += ", and redirects are not followed"
	}
	return Reply{Fault: NoToken, RetryAfter: reply.RetryAfter, Error: "no token from auth.token_url: " + cause}
}
