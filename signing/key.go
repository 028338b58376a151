package signing

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
	"sync"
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
	unpadded *macPool // keyed as some of its libraries read a secret with the wrong padding; nil for any other secret

	private func() ed25519.PrivateKey // made on first use, since few keys need one
	public  ed25519.PublicKey         // nil unless the secret is a public key
}

// GenerateSecret returns a new secret: "whsec_" and 32 random bytes in base64.
func GenerateSecret() string {
	random := make([]byte, secretBytes)
	rand.Read(random)
	return standardForm(random)
}

// NewKey prepares a secret for use. It returns ErrEmptySecret for "" and for a bare "whsec_".
// A "whpk_" public key makes a Key that only verifies, and only Ed25519 signatures.
func NewKey(secret string) (*Key, error) {
	standard := standardKey(secret)
	if len(standard) == 0 {
		return nil, ErrEmptySecret
	}
	key := &Key{whole: newMACPool([]byte(secret)), standard: newMACPool(standard), public: parsePublicKey(secret)}
	key.private = sync.OnceValue(func() ed25519.PrivateKey { return privateKeyOf(secret) })
	encoded, ok := strings.CutPrefix(secret, secretPrefix)
	if decoded := decodeKey(encoded); ok && len(decoded) > 0 && !bytes.Equal(decoded, standard) {
		key.unpadded = newMACPool(decoded)
	}
	return key, nil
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

// decodeKey reads base64 with or without padding, and returns nil for anything else.
func decodeKey(encoded string) []byte {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil
	}
	return key
}

func (k *Key) hasPrefix(prefix string) bool {
	return bytes.HasPrefix(k.whole.key, []byte(prefix))
}

// isShared is false for a public key, with which anyone could make an HMAC.
func (k *Key) isShared() bool {
	return k.public == nil
}
