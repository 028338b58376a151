package cli

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strings"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

// signingFlags say how sign, verify and listen expect a request to be signed.
type signingFlags struct {
	Signing         []string `placeholder:"PROFILE" help:"Signing profiles: pombo, svix, stripe, github, ed25519, or a file that holds one as JSON."`
	SignatureHeader string   `env:"POMBO_SIGNATURE_HEADER" default:"X-Signature" help:"The name of the pombo profile's t=,v1= header."`

	lookUp func(name string) (client.SigningProfile, error) // set if the names are the service's, and not files
}

func (f signingFlags) schemes(term terminal) ([]*signing.Scheme, error) {
	names := trimEach(f.Signing)
	if len(names) == 0 {
		names = []string{"pombo"}
	}
	schemes := make([]*signing.Scheme, len(names))
	for i, name := range names {
		var err error
		if schemes[i], err = f.scheme(term, name); err != nil {
			return nil, err
		}
	}
	if err := signing.Clash(schemes...); err != nil {
		return nil, fmt.Errorf("--signing: %w", err)
	}
	return schemes, nil
}

// signingSchemes also checks that the keys can sign for them.
func (f signingFlags) signingSchemes(term terminal, keys []*signing.Key) ([]*signing.Scheme, error) {
	schemes, err := f.schemes(term)
	for _, scheme := range schemes {
		for _, key := range keys {
			if err := scheme.CheckKey(key); err != nil {
				return nil, err
			}
		}
	}
	return schemes, err
}

func (f signingFlags) scheme(term terminal, name string) (*signing.Scheme, error) {
	if name == "pombo" {
		scheme, err := signing.Pombo(http.CanonicalHeaderKey(strings.TrimSpace(f.SignatureHeader)))
		if err != nil {
			return nil, fmt.Errorf("--signature-header: %w", err)
		}
		return scheme, nil
	}
	if scheme := signing.Builtin(name); scheme != nil {
		return scheme, nil
	}
	if f.lookUp != nil {
		stored, err := f.lookUp(name)
		if err != nil || stored.Profile == nil {
			return nil, cmp.Or(err, fmt.Errorf("the signing profile %s is newer than this pombo; choose another with --signing", name))
		}
		return signing.NewScheme(*stored.Profile)
	}
	text, err := term.readAll(name)
	if err != nil {
		return nil, fmt.Errorf("--signing: give one of %s, or a profile's JSON file: %w", strings.Join(signing.BuiltinNames(), ", "), err)
	}
	var profile signing.Profile
	if err := json.Unmarshal(input.Text(text), &profile); err != nil {
		return nil, fmt.Errorf("--signing: %s is not a profile in JSON: %w", name, err)
	}
	scheme, err := signing.NewScheme(profile)
	if err != nil {
		return nil, fmt.Errorf("--signing: %s: %w", name, err)
	}
	return scheme, nil
}
