package store

import (
	"encoding/binary"
	"errors"
)

// Records are varints and length-prefixed strings: Redis holds millions of them.

var errCorrupt = errors.New("a stored record is damaged; run pombo doctor")

type encoder []byte

func (e *encoder) number(n int64) { *e = binary.AppendUvarint(*e, uint64(n)) }

func (e *encoder) text(s string) {
	e.number(int64(len(s)))
	*e = append(*e, s...)
}

// A decoder that runs out of input returns zero values and sets err.
type decoder struct {
	rest string
	err  error
}

func (d *decoder) take(n int64) string {
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.err = "", errCorrupt
		return ""
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) number() int64 {
	n, length := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if length <= 0 {
		length = -1
	}
	d.take(int64(length))
	return int64(n)
}

func (d *decoder) text() string { return d.take(d.number()) }

// count reads the length of a list, which cannot exceed the bytes that are left.
func (d *decoder) count() int {
	n := d.number()
	if n < 0 || n > int64(len(d.rest)) {
		d.take(-1)
		return 0
	}
	return int(n)
}
