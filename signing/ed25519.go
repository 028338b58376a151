package signing

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

const (
	privatePrefix = "whsk_"
	publicPrefix  = "whpk_"

	// derivationSalt must never change, or every derived public key would change with it.
	derivationSalt = "pombo ed25519 signing key v1"

	// maxEd25519Signatures bounds the work that a forged header can cause, since each signature
	// takes a pass over the body.
	maxEd25519Signatures = 8
)

// PublicKey returns the key that verifies this key's Ed25519 signatures: "whpk_" and base64.
func (k *Key) PublicKey() string {
	return publicPrefix + base64.StdEncoding.EncodeToString(k.publicKey())
}

func (k *Key) publicKey() ed25519.PublicKey {
	if k.public != nil {
		return k.public
	}
	return k.private().Public().(ed25519.PublicKey)
}

// privateKeyOf reads a "whsk_" key, and derives a key from any other secret. The derivation is
// HKDF's extract step. The secret is its message and not its key, so no HMAC signature made with
// the secret can equal the private key.
func privateKeyOf(secret string) ed25519.PrivateKey {
	if key := parsePrivateKey(secret); key != nil {
		return key
	}
	extract := hmac.New(sha256.New, []byte(derivationSalt))
	extract.Write([]byte(secret))
	return ed25519.NewKeyFromSeed(extract.Sum(nil))
}

// parsePrivateKey takes a seed, alone or followed by its public key. It returns nil for anything else.
func parsePrivateKey(secret string) ed25519.PrivateKey {
	encoded, ok := strings.CutPrefix(secret, privatePrefix)
	raw := decodeKey(encoded)
	if !ok || len(raw) < ed25519.SeedSize {
		return nil
	}
	key := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize])
	if len(raw) != ed25519.SeedSize && !key.Equal(ed25519.PrivateKey(raw)) {
		return nil
	}
	return key
}

func parsePublicKey(secret string) ed25519.PublicKey {
	encoded, ok := strings.CutPrefix(secret, publicPrefix)
	if raw := decodeKey(encoded); ok && len(raw) == ed25519.PublicKeySize {
		return raw
	}
	return nil
}

// signEd25519 returns "v1a,<base64>" for each key in order, separated by spaces.
func signEd25519(keys []*Key, id, timestamp string, body []byte) string {
	content := standardContent(id, timestamp, body)
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signatures[i] = "v1a," + base64.StdEncoding.EncodeToString(ed25519.Sign(key.private(), content))
	}
	return strings.Join(signatures, " ")
}

func madeEd25519(public ed25519.PublicKey, headers StandardHeaders, body []byte) bool {
	content, tried := standardContent(headers.ID, headers.Timestamp, body), 0
	for field := range strings.FieldsSeq(headers.Signature) {
		encoded, ok := strings.CutPrefix(field, "v1a,")
		if !ok || tried == maxEd25519Signatures {
			continue
		}
		tried++
		if signature, err := strictBase64.DecodeString(encoded); err == nil && ed25519.Verify(public, content, signature) {
			return true
		}
	}
	return false
}

func standardContent(id, timestamp string, body []byte) []byte {
	return slices.Concat([]byte(id+"."+timestamp+"."), body)
}
