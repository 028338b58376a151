// Package jsonindex reads JSON in place. Its index takes four or eight bytes for
// each value, where a tree of Go values takes fifty or more.
package jsonindex

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/work"
)

// The index lists values and names in the order of the text. An entry is a word
// that holds an offset in the text above a tag. The tag is the length of a short
// leaf, or else says what a second word holds. An empty array or object is a leaf.
const (
	tagBits   = 7
	tagMask   = 1<<tagBits - 1
	tagLong   = tagMask - 1 // the second word is the offset of the leaf's end
	tagParent = tagMask     // the second word is the entry that follows the last child
	maxBytes  = 1 << (32 - tagBits)

	tokenCost = 40
)

// Document is an indexed JSON text. It is not safe for concurrent use.
type Document struct {
	text    string
	index   []uint32
	meter   *work.Meter
	tables  map[Node]*table
	decoded map[Node]string // long strings
}

// Node is a value, or a member's name, in a Document.
type Node uint32

// Root is the whole document's value.
const Root Node = 0

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Parse indexes data, which must not change afterwards. It and the Document's
// methods pace their work on meter, so they may be called only inside its Run.
func Parse(data []byte, meter *work.Meter) (*Document, error) {
	if len(data) >= maxBytes {
		return nil, errors.New("it is too large to read")
	}
	meter.Pace(int64(len(data))) // a large text waits for its turn before it takes any memory
	decoder := decoders.Get().(*jsontext.Decoder)
	decoder.Reset(bytes.NewBuffer(data), input.Payload)
	defer func() {
		decoder.Reset(new(bytes.Buffer)) // so that the pool does not keep data alive
		decoders.Put(decoder)
	}()

	index := make([]uint32, 0, min(len(data)/4+4, 4096))
	open := make([]int, 0, 16)
	for end := 0; len(index) == 0 || len(open) > 0; {
		meter.Pace(tokenCost)
		if _, err := decoder.ReadToken(); err != nil {
			return nil, err
		}
		start := end
		for data[start] <= ' ' || data[start] == ',' || data[start] == ':' {
			start++
		}
		end = int(decoder.InputOffset())
		if cap(index)-len(index) < 2 { // room for the rest, if it is as dense as the text so far
			rest := int(int64(len(index)) * int64(len(data)-start) / int64(start+1))
			room := max(min(rest+rest/64, 16*len(index)), len(index)/8) + 16
			index = append(make([]uint32, 0, len(index)+room), index...)
		}
		switch c := data[start]; {
		case c == '[' || c == '{':
			open = append(open, len(index))
			index = append(index, uint32(start)<<tagBits|tagParent, 0)
		case c == ']' || c == '}':
			parent := open[len(open)-1]
			open = open[:len(open)-1]
			index[parent+1] = uint32(len(index))
			if len(index) == parent+2 {
				index = append(index[:parent], index[parent]&^tagMask|1)
			}
		case end-start < tagLong:
			index = append(index, uint32(start)<<tagBits|uint32(end-start))
		default:
			index = append(index, uint32(start)<<tagBits|tagLong, uint32(end))
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the JSON value")
	}
	// Strings share data's memory, which spares a copy of every event.
	return &Document{text: unsafe.String(unsafe.SliceData(data), len(data)), index: index, meter: meter}, nil
}

// Kind returns one of n, f, t, ", 0, [ and {, as jsontext does.
func (d *Document) Kind(n Node) jsontext.Kind {
	c := d.text[d.index[n]>>tagBits]
	if c == '-' || '0' <= c && c <= '9' {
		return '0'
	}
	return jsontext.Kind(c)
}

// Literal returns a string, number, boolean or null as it is written.
func (d *Document) Literal(n Node) string {
	start, tag := d.index[n]>>tagBits, d.index[n]&tagMask
	if tag == tagLong {
		return d.text[start:d.index[n+1]]
	}
	return d.text[start : start+tag]
}

// String returns the value of a string or a name. Half a surrogate pair becomes U+FFFD.
func (d *Document) String(n Node) string {
	quoted := d.Literal(n)
	if len(quoted) < tagLong {
		return unquote(quoted)
	}
	text, ok := d.decoded[n]
	if !ok {
		d.meter.Pace(int64(len(quoted)))
		if d.decoded == nil {
			d.decoded = map[Node]string{}
		}
		text = unquote(quoted)
		d.decoded[n] = text
	}
	return text
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 && utf8.ValidString(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), []byte(quoted)) // it mends what it reports
	return string(text)
}

// after returns the entry that follows n and all that n contains.
func (d *Document) after(n Node) Node {
	switch d.index[n] & tagMask {
	case tagParent:
		return Node(d.index[n+1])
	case tagLong:
		return n + 2
	default:
		return n + 1
	}
}

// children returns the range of the entries inside n.
func (d *Document) children(n Node) (first, end Node) {
	if d.index[n]&tagMask != tagParent {
		return 0, 0
	}
	return n + 2, Node(d.index[n+1])
}

// AppendCompact appends n as it is written, without the space between tokens.
// It gives up once out has more than limit bytes.
func (d *Document) AppendCompact(out []byte, n Node, limit int) []byte {
	kind := d.Kind(n)
	if kind != '[' && kind != '{' {
		return append(out, d.Literal(n)...)
	}
	out = append(out, byte(kind))
	child, end := d.children(n)
	for i := 0; child < end && len(out) <= limit; i, child = i+1, d.after(child) {
		d.meter.Pace(tokenCost / 2)
		if kind == '{' && i%2 == 1 {
			out = append(out, ':')
		} else if i > 0 {
			out = append(out, ',')
		}
		out = d.AppendCompact(out, child, limit)
	}
	if kind == '[' {
		return append(out, ']')
	}
	return append(out, '}')
}
