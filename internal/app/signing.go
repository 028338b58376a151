package app

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

// SigningSettings are the flags that say how webhooks are signed.
type SigningSettings struct {
	Signing         []string `group:"Delivery:" default:"pombo" placeholder:"PROFILE" help:"Signing profiles of new subscriptions that name none."`
	SignatureHeader string   `group:"Delivery:" default:"X-Signature" help:"Name of the pombo profile's t=,v1= header."`

	pombo *signing.Scheme
}

func (s *SigningSettings) check() (err error) {
	s.SignatureHeader = http.CanonicalHeaderKey(strings.TrimSpace(s.SignatureHeader))
	if s.pombo, err = signing.Pombo(s.SignatureHeader); err != nil {
		err = fmt.Errorf("--signature-header: %w", err)
	}
	for i := range s.Signing {
		s.Signing[i] = strings.TrimSpace(s.Signing[i])
	}
	if len(s.Signing) == 0 {
		s.Signing = []string{subscriptions.DefaultProfile}
	}
	return cmp.Or(subscriptions.CheckHeaderName("--signature-header", s.SignatureHeader), err)
}
