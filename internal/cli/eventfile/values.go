package eventfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

var (
	errTooLarge   = fmt.Errorf("the value is larger than %d MiB, the limit for a request", client.MaxBatchBytes>>20)
	errCutShort   = errors.New("not JSON: the file ends before a quote or a bracket is closed")
	errCells      = errors.New("not JSON: the line holds several values, as a row of a table does; give each value a line of its own, or make each row a JSON object")
	errAfterArray = errors.New("there is more after the array's end; give one array, or values in a row (data that is itself an array goes inside an outer one)")
)

// values splits a text into JSON values: the elements of one array, or values in a row.
type values struct {
	decoder *jsontext.Decoder
	text    *trackedText
	line    int // where the last value, or the last fault, starts
	last    jsontext.Kind
}

func newValues(file io.Reader) *values {
	text := &trackedText{source: transform.NewReader(file, unicode.BOMOverride(transform.Nop)), line: 1}
	return &values{decoder: jsontext.NewDecoder(text, input.Payload), text: text}
}

// next returns a value, which is good until the next call, or io.EOF after the last.
func (v *values) next() (jsontext.Value, error) {
	if v.decoder.InputOffset() == 0 && v.decoder.PeekKind() == '[' {
		v.passBracket()
	}
	arrayEnded := v.decoder.StackDepth() == 1 && v.decoder.PeekKind() == ']'
	if arrayEnded {
		v.passBracket()
	}
	value, err := v.decoder.ReadValue()
	v.line = v.text.line + lineBreaks(v.text.gap())
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case v.text.failure != nil && errors.Is(err, v.text.failure):
		return nil, v.text.failure // without the decoder's wrapping
	case arrayEnded && (err == nil || malformed):
		return nil, errAfterArray
	case malformed:
		return nil, v.explain(syntax)
	case err == nil && v.isNextCell(value):
		return nil, errCells
	}
	v.last = value.Kind()
	v.text.passTo(v.decoder.InputOffset())
	return value, err
}

// isNextCell reports whether a value shares a line with the last one. JSON's grammar
// would read "a"<tab>"b" as two values, and 2027-11-12 as three. Objects may share a
// line unless a tab divides them, since programs print objects with nothing between.
func (v *values) isNextCell(value jsontext.Value) bool {
	if v.last == 0 || v.decoder.StackDepth() > 0 || bytes.ContainsAny(v.text.gap(), "\r\n") {
		return false
	}
	return v.last != '{' || value.Kind() != '{' || bytes.ContainsRune(v.text.gap(), '\t')
}

func (v *values) passBracket() {
	_, _ = v.decoder.ReadToken() // it has just been seen
	v.text.passTo(v.decoder.InputOffset())
}

func (v *values) explain(syntax *jsontext.SyntacticError) error {
	if errors.Is(syntax, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	if v.text.passTo(syntax.ByteOffset); v.text.line > v.line {
		return fmt.Errorf("not JSON: %w, on line %d", syntax.Err, v.text.line)
	}
	v.line = v.text.line
	return fmt.Errorf("not JSON: %w", syntax.Err)
}

// trackedText keeps what the decoder has read and not yet given out, to count its lines and to
// bound its size.
type trackedText struct {
	source  io.Reader
	ahead   bytes.Buffer
	offset  int64 // of the start of ahead
	line    int   // at offset
	failure error // of a read
}

func (t *trackedText) Read(p []byte) (int, error) {
	if t.ahead.Len() > client.MaxBatchBytes {
		t.failure = errTooLarge
		return 0, t.failure
	}
	n, err := t.source.Read(p)
	if !errors.Is(err, io.EOF) {
		t.failure = err
	}
	t.ahead.Write(p[:n])
	return n, err
}

func (t *trackedText) passTo(offset int64) {
	passed := t.ahead.Next(int(max(offset-t.offset, 0)))
	t.offset += int64(len(passed))
	t.line += lineBreaks(passed)
}

// gap returns what lies before the next value.
func (t *trackedText) gap() []byte {
	ahead := t.ahead.Bytes()
	return ahead[:len(ahead)-len(bytes.TrimLeft(ahead, " \t\r\n,"))]
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte("\n")) }
