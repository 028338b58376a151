package subscriptions

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/signing"
)

// Keyring encrypts secrets and header values with its first key, and decrypts
// with any.
type Keyring []encryptionKey

type encryptionKey struct {
	fingerprint string
	cipher      cipher.AEAD
}

// GenerateEncryptionKey returns a new key in the form that ParseKeyring takes.
func GenerateEncryptionKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// ParseKeyring reads keys of 32 bytes in base64.
func ParseKeyring(keys []string) (Keyring, error) {
	var ring Keyring
	for i, text := range keys {
		key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
		if err != nil || len(key) != 32 {
			return nil, fmt.Errorf("encryption key %d is not 32 bytes in base64; pombo keygen makes one", i+1)
		}
		block, _ := aes.NewCipher(key) // fails only on a key's length
		aead, _ := cipher.NewGCMWithRandomNonce(block)
		digest := sha256.Sum256(append([]byte("pombo key fingerprint "), key...))
		ring = append(ring, encryptionKey{hex.EncodeToString(digest[:6]), aead})
	}
	if len(ring) == 0 {
		return nil, errors.New("there is no encryption key; pombo keygen makes one")
	}
	return ring, nil
}

// Has reports whether one of the keys has the fingerprint.
func (k Keyring) Has(fingerprint string) bool { return k.find(fingerprint) >= 0 }

func (k Keyring) find(fingerprint string) int {
	return slices.IndexFunc(k, func(key encryptionKey) bool { return key.fingerprint == fingerprint })
}

type sealed struct {
	Key  string `json:"key"` // its fingerprint
	Data []byte `json:"data"`
}

// owner is bound into the ciphertext, so that it cannot be moved to another subscription.
func (k Keyring) seal(p private, owner string) (sealed, error) {
	plain, err := json.Marshal(p)
	return sealed{k[0].fingerprint, k[0].cipher.Seal(nil, nil, plain, []byte(owner))}, err
}

func (k Keyring) open(s sealed, owner string) (p private, err error) {
	i := k.find(s.Key)
	if i < 0 {
		return p, problem.Unavailable("an encryption key", fmt.Errorf("this node lacks the key with fingerprint %s", s.Key))
	}
	plain, err := k[i].cipher.Open(nil, nil, s.Data, []byte(owner))
	if err == nil {
		err = json.Unmarshal(plain, &p)
	}
	for i := 0; i < len(p.Secrets) && err == nil; i++ {
		p.Secrets[i].key, err = signing.NewKey(p.Secrets[i].Value)
	}
	return p, err
}
