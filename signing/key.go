// Package signing makes and checks webhook signatures. All are HMAC-SHA256, and differ in
// what they cover:
//
//	Sign, Verify                  "<time>.<body>"       pombo's X-Signature; Stripe
//	SignStandard, VerifyStandard  "<id>.<time>.<body>"  pombo's Webhook-Signature; Standard Webhooks; Svix
//	SignBody, VerifyBody          "<body>"              GitHub, and many others
//
// Comparisons take constant time, and the caller passes the clock's reading in.
package signing

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
)

const (
	secretPrefix = "whsec_"
	secretBytes  = 32
)

// ErrEmptySecret is returned for a secret that anyone could sign with.
var ErrEmptySecret = errors.New("the signing secret is empty")

// Key is a secret made ready for signing. It is safe for concurrent use, and costs more to
// make than to use, so keep it.
type Key struct {
	whole    *macPool // keyed with the secret as written
	standard *macPool // keyed as Standard Webhooks reads the secret
}

// GenerateSecret returns a new secret: "whsec_" and 32 random bytes in base64.
func GenerateSecret() string {
	random := make([]byte, secretBytes)
	rand.Read(random)
	return standardForm(random)
}

// NewKey prepares a secret for use. It returns ErrEmptySecret for "" and for a bare "whsec_".
func NewKey(secret string) (*Key, error) {
	standard := standardKey(secret)
	if len(standard) == 0 {
		return nil, ErrEmptySecret
	}
	return &Key{whole: newMACPool([]byte(secret)), standard: newMACPool(standard)}, nil
}

// NewKeys prepares every secret of a rotation. It returns ErrEmptySecret if there is none, or
// if any of them is empty.
func NewKeys(secrets ...string) ([]*Key, error) {
	if len(secrets) == 0 {
		return nil, ErrEmptySecret
	}
	keys := make([]*Key, len(secrets))
	for i, secret := range secrets {
		key, err := NewKey(secret)
		if err != nil {
			return nil, err
		}
		keys[i] = key
	}
	return keys, nil
}

// StandardSecret returns the secret in the form that Standard Webhooks and Svix libraries take.
// For a generated secret, that is the secret itself.
func (k *Key) StandardSecret() string {
	return standardForm(k.standard.key)
}

// standardKey is the decoded part of "whsec_<base64>", and the bytes of any other secret.
func standardKey(secret string) []byte {
	if encoded, ok := strings.CutPrefix(secret, secretPrefix); ok {
		if key, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return key
		}
	}
	return []byte(secret)
}

func standardForm(key []byte) string {
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}
