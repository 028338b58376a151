package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/pombo/pombo/internal/input"
)

// A file is the magic and then frames. Each checksum is the CRC-32C of the file
// so far, less the checksums, so a frame is known to be good, and in its place,
// before it is used:
//
//	kind (1 byte) | length (4) | checksum (4) | payload | checksum (4)
//
// The line ends in the magic show whether the file was copied as text.
const (
	magicWords = "pombo export"
	magic      = magicWords + "\r\n\x1a\n"
)

// The kinds of frame. Package format1 knows those that version 1 has in place of pages.
const (
	headerFrame  = 'H' // first, in JSON
	pageFrame    = 'P'
	summaryFrame = '.' // last, in JSON
)

// What can be wrong with a file.
var (
	ErrNotAnExport = errors.New("the file is not a pombo export")
	ErrTruncated   = errors.New("the export is truncated")
	ErrDamaged     = errors.New("the export is damaged")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A frameWriter does nothing more after an error, which it keeps.
type frameWriter struct {
	out      *bufio.Writer
	checksum uint32
	err      error
}

func newFrameWriter(out io.Writer) *frameWriter {
	w := &frameWriter{out: bufio.NewWriterSize(out, 1<<20)}
	w.put([]byte(magic))
	return w
}

func (w *frameWriter) put(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *frameWriter) write(kind byte, payload []byte) {
	for _, part := range [][]byte{binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload} {
		w.checksum = crc32.Update(w.checksum, castagnoli, part)
		w.put(part)
		w.put(binary.BigEndian.AppendUint32(nil, w.checksum))
	}
}

func (w *frameWriter) writeJSON(kind byte, document any) {
	payload, err := json.Marshal(document, input.Payload)
	w.err = cmp.Or(w.err, err)
	w.write(kind, payload)
}

func (w *frameWriter) flush() error { return cmp.Or(w.err, w.out.Flush()) }

type frameReader struct {
	in       *bufio.Reader
	checksum uint32
	offset   int64
}

func newFrameReader(in io.Reader) (*frameReader, error) {
	r := &frameReader{in: bufio.NewReaderSize(in, 1<<20), offset: int64(len(magic))}
	start, err := r.in.Peek(4 * len(magic))
	switch {
	case bytes.HasPrefix(start, []byte(magic)):
		_, err = r.in.Discard(len(magic))
		return r, err
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix([]byte(magic), start):
		return nil, truncatedAt(int64(len(start)))
	case bytes.Contains(bytes.ReplaceAll(start, []byte{0}, nil), []byte(magicWords)):
		return nil, fmt.Errorf("%w: it was saved or copied as text; copy it as binary, and give pombo export a file name instead of redirecting it in PowerShell", ErrDamaged)
	}
	return nil, fmt.Errorf("%w; if it was compressed or encrypted, undo that first", ErrNotAnExport)
}

// IsExport reports whether a file starts as an export does, or is empty.
func IsExport(file io.Reader) bool {
	_, err := newFrameReader(file)
	return err == nil || errors.Is(err, ErrTruncated)
}

func truncatedAt(offset int64) error {
	return fmt.Errorf("%w: it stops at byte %d, before its end; copy or export it again", ErrTruncated, offset)
}

func (r *frameReader) damaged(what string) error {
	return fmt.Errorf("%w: %s before byte %d; copy or export it again", ErrDamaged, what, r.offset)
}

func (r *frameReader) next() (kind byte, payload []byte, err error) {
	head, err := r.checked(5)
	if err != nil {
		return 0, nil, err
	}
	payload, err = r.checked(int64(binary.BigEndian.Uint32(head[1:])))
	return head[0], payload, err
}

// checked reads length bytes and their checksum. Memory grows with what the
// file holds, not with what it claims.
func (r *frameReader) checked(length int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(length, 1<<20)+4+bytes.MinRead))
	read, err := io.CopyN(buffer, r.in, length+4)
	if r.offset += read; errors.Is(err, io.EOF) {
		return nil, truncatedAt(r.offset)
	} else if err != nil {
		return nil, err
	}
	part := buffer.Bytes()[:length]
	if r.checksum = crc32.Update(r.checksum, castagnoli, part); r.checksum != binary.BigEndian.Uint32(buffer.Bytes()[length:]) {
		return nil, r.damaged("a checksum is wrong")
	}
	return part, nil
}

func (r *frameReader) parse(payload []byte, document any) error {
	if json.Unmarshal(payload, document, input.Payload) != nil {
		return r.damaged("a record cannot be read")
	}
	return nil
}

// end checks that nothing follows the last frame.
func (r *frameReader) end() error {
	_, err := r.in.Peek(1)
	if err == nil {
		return fmt.Errorf("%w: more follows its end at byte %d; was something appended to the file?", ErrDamaged, r.offset)
	} else if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
