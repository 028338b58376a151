package signing

import (
	"crypto/hmac"
	"crypto/sha256"
	"hash"
	"sync"
)

// macPool reuses keyed HMAC states, which saves two hash blocks and every allocation of a sum.
type macPool struct {
	key    []byte
	states sync.Pool
}

type macState struct {
	hmac    hash.Hash
	scratch []byte // a buffer on the stack would escape through the hash.Hash interface
}

func newMACPool(key []byte) *macPool {
	return &macPool{key: key, states: sync.Pool{New: func() any {
		return &macState{hmac: hmac.New(sha256.New, key), scratch: make([]byte, 0, 2*sha256.BlockSize)}
	}}}
}

// sum returns the HMAC of each field followed by a dot, and then the body.
func (p *macPool) sum(body []byte, fields ...string) digest {
	state := p.states.Get().(*macState)
	prefix := state.scratch
	for _, field := range fields {
		prefix = append(append(prefix, field...), '.')
	}
	// A first block that is written whole is hashed where it lies, not copied again.
	filling := min(len(body), max(0, sha256.BlockSize-len(prefix)))
	state.hmac.Write(append(prefix, body[:filling]...))
	state.hmac.Write(body[filling:])
	sum := state.hmac.Sum(state.scratch)
	state.hmac.Reset()
	result := digest(sum)
	p.states.Put(state)
	return result
}
