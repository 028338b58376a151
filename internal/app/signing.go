package app

import (
	"net/http"
	"strings"

	"github.com/pombo/pombo/subscriptions"
)

// SigningSettings are the flags that say how webhooks are signed.
type SigningSettings struct {
	SignatureHeader string `group:"Delivery:" default:"X-Signature" help:"Name of the t=,v1= header."`
}

func (s *SigningSettings) check() error {
	s.SignatureHeader = http.CanonicalHeaderKey(strings.TrimSpace(s.SignatureHeader))
	if s.SignatureHeader == "X-Signature" {
		return nil
	}
	return subscriptions.CheckHeaderName("--signature-header", s.SignatureHeader)
}
