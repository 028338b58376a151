package signing

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
)

// digest is a signature's bytes.
type digest [sha256.Size]byte

// strictBase64 refuses stray bits in the last character, so that every character of a signature counts.
var strictBase64 = base64.StdEncoding.Strict()

// appendFromHex appends the digest that text spells, if it spells one.
func appendFromHex(digests []digest, text string) []digest {
	if len(text) != hex.EncodedLen(sha256.Size) {
		return digests
	}
	last := len(digests)
	digests = append(digests, digest{})
	if _, err := hex.Decode(digests[last][:], []byte(text)); err != nil {
		return digests[:last]
	}
	return digests
}

// appendFromBase64 appends the digest that text spells, if it spells one.
func appendFromBase64(digests []digest, text string) []digest {
	if len(text) != strictBase64.EncodedLen(sha256.Size) {
		return digests
	}
	var decoded [2 * sha256.Size]byte // without padding, text of this length decodes to more than a digest
	if size, err := strictBase64.Decode(decoded[:], []byte(text)); err != nil || size != sha256.Size {
		return digests
	}
	return append(digests, digest(decoded[:]))
}

// isAmong compares in constant time, as subtle.ConstantTimeCompare does, but eight bytes at a step:
// going byte by byte is a noticeable part of verifying a small body.
func (d digest) isAmong(claimed []digest) bool {
	for i := range claimed {
		var difference uint64
		for at := 0; at < len(d); at += 8 {
			difference |= binary.NativeEndian.Uint64(d[at:]) ^ binary.NativeEndian.Uint64(claimed[i][at:])
		}
		if difference == 0 {
			return true
		}
	}
	return false
}
