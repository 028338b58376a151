package receiverkit

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pombo/pombo/signing"
)

var errNoScheme = errors.New("the signing scheme is nil; signing.BuiltinNames lists those that are built in")

// Profile verifies a pombo subscription by one of its signing profiles, from signing.Builtin or
// signing.NewScheme, and reads the id and tenant from the signed envelope. For ed25519, give it
// the subscription's public key.
func Profile(signedWith *signing.Scheme, secrets ...string) (*Verifier, error) {
	return newProfileVerifier(scheme{read: readProfile, mayBeBatch: signedIDAllowsBatch, feed: wholeEnvelope}, signedWith, secrets)
}

// ProfileRaw is Profile for a body that is not an envelope. An event has the id, tenant and type
// that the profile signs. Where it signs no id, the id comes from the profile's {id} header or
// from Webhook-Id, unsigned; WithIDField and WithIDHeader change that.
func ProfileRaw(signedWith *signing.Scheme, secrets ...string) (*Verifier, error) {
	v, err := newProfileVerifier(scheme{read: readProfileRaw, idHeader: idHeader}, signedWith, secrets)
	if err != nil {
		return nil, err
	}
	profile, described := signedWith.Profile()
	for _, name := range slices.Sorted(maps.Keys(profile.Headers)) {
		if profile.Headers[name] == "{id}" {
			v.idHeader = name
		}
	}
	// The schemes that no Profile describes (pombo, svix and ed25519) can all sign the id,
	// so require that. Otherwise someone could strip Webhook-Signature from a pombo request,
	// and replay it under another id with its X-Signature alone.
	if authenticate := v.authenticate; !described {
		v.authenticate = func(v *Verifier, r request) (signing.Message, error) {
			signed, err := authenticate(v, r)
			if err == nil && signed.ID == "" {
				err = fmt.Errorf("%w covers the id", signing.ErrNoSignature)
			}
			return signed, err
		}
	}
	return v, nil
}

func newProfileVerifier(s scheme, signedWith *signing.Scheme, secrets []string) (*Verifier, error) {
	if signedWith == nil {
		return nil, errNoScheme
	}
	s.source = "pombo"
	s.authenticate = func(v *Verifier, r request) (signing.Message, error) {
		return signedWith.Verify(r.header, v.keys, r.body, r.now, v.tolerance)
	}
	return newCheckedVerifier(s, signedWith, secrets)
}

func readProfile(_ *Verifier, r request, body payload) (Event, error) {
	// The "id" of a raw body names an invoice or a user, and would make distinct events look alike.
	event := body.envelope()
	if !body.isEnvelope() || r.signed.ID != "" && r.signed.ID != event.ID {
		return Event{}, fmt.Errorf("%w: the body is not an envelope, so verify it with receiverkit.ProfileRaw", ErrMalformed)
	}
	return event, nil
}

func readProfileRaw(v *Verifier, r request, body payload) (Event, error) {
	event := Event{ID: r.signed.ID, Tenant: r.signed.Tenant, Type: r.signed.Type, Data: body.json}
	if event.ID == "" {
		event.ID = v.findID(r, body)
	}
	return event, nil
}
