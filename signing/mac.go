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

// sum returns the HMAC of each field followed by a dot, and then the body. It is valid until the
// state is used again.
func (s *macState) sum(body []byte, fields ...string) []byte {
	prefix := s.scratch
	for _, field := range fields {
		prefix = append(append(prefix, field...), '.')
	}
	s.hmac.Write(prefix)
	s.hmac.Write(body)
	return s.hmac.Sum(s.scratch)
}

func (p *macPool) get() *macState {
	return p.states.Get().(*macState)
}

func (p *macPool) put(state *macState) {
	state.hmac.Reset()
	p.states.Put(state)
}
