package mail

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/pombo/pombo/internal/webhook"
)

// An attempt's error can quote the endpoint, as with the names in its certificate, so it never goes
// into a mail. It only selects the first of these causes whose sign it contains.
var causes = []struct{ sign, cause, remedy string }{
	{"auth.token_url", "no OAuth token could be had", "Check the token URL, the client id and the client secret."},
	{"address refused", "its address is not allowed", "Point the host at a public address."},
	{"lookup ", "its host name could not be resolved", "Check the host's DNS records."},
	{"timeout", "it did not answer in time", "Check that the server is up, and have it answer before it does slow work."},
	{"certificate has expired", "its TLS certificate has expired", "Renew the certificate."},
	{"x509", "its TLS certificate was not accepted", "Check that the certificate is for this host, and that the server sends the whole chain."},
	{"tls", "the TLS handshake failed", "Check that the server offers TLS 1.2 or later, and any client certificate that it asks for."},
	{"connection refused", "the connection was refused", "Check that the server is running, and that its port is open."},
}

// diagnose says what went wrong and what to do, in words that are all our own.
func diagnose(f webhook.Failure) (cause, remedy string) {
	if f.StatusCode != 0 {
		return strings.TrimSpace(fmt.Sprint("HTTP ", f.StatusCode, " ", http.StatusText(f.StatusCode))), remedyFor(f.StatusCode)
	}
	for _, c := range causes {
		if strings.Contains(strings.ToLower(f.Error), c.sign) {
			return c.cause, c.remedy
		}
	}
	return "the connection failed", "Check that the server is running, and can be reached from the internet."
}

func remedyFor(status int) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "Check that the endpoint has the current signing secret, and that no firewall blocks the requests."
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusGone:
		return "Check that the URL is still right, and takes a POST."
	case status == http.StatusTooManyRequests:
		return "Raise the endpoint's limit, or give the subscription a rate limit."
	case status/100 == 3:
		return "Change the URL to where it redirects, since redirects are not followed."
	}
	return "Look in the endpoint's log for the cause."
}
