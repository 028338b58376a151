package outbound

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	headBytes     = 300 << 10 // curl's limit
	unknownLength = -1
)

var (
	errNotHTTP  = errors.New("malformed response: it does not start with an HTTP status line")
	errLongHead = errors.New("malformed response: its headers are larger than 300 KiB")
)

// A head is the little that pombo needs of an HTTP/1 response's status line and headers.
type head struct {
	status               int
	length               int64 // of the body
	chunked              bool
	closing              bool // the connection must not be used again
	location, retryAfter string
}

type headReader struct {
	in   *bufio.Reader
	left int
}

// readHead reads past any interim responses to the end of the final one's headers. It skips what it
// has no use for, however that is written.
func readHead(in *bufio.Reader) (head, error) {
	r := headReader{in, headBytes}
	for {
		h, err := r.next()
		if err != nil || h.status/100 != 1 || h.status == http.StatusSwitchingProtocols {
			return h, err
		}
	}
}

func (r *headReader) next() (h head, err error) {
	var line []byte
	for len(line) == 0 {
		if line, err = r.line(); err != nil {
			return h, err
		}
	}
	version, rest, _ := bytes.Cut(line, []byte(" "))
	rest = bytes.TrimSpace(rest)
	h.status, _ = strconv.Atoi(string(rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))]))
	if !is(version[:min(len(version), 5)], "HTTP/") || h.status < 100 || h.status > 999 {
		return h, errNotHTTP
	}
	h.length = unknownLength
	persistent, doubtful := is(version, "HTTP/1.1"), false

	for {
		line, err = r.line()
		if errors.Is(err, errLongHead) || errors.Is(err, net.ErrClosed) { // The second is our own timeout.
			return h, err
		}
		if len(line) == 0 {
			doubtful = doubtful || err != nil // It ended without the blank line, but its status is known.
			break
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		name, value = bytes.TrimSpace(name), bytes.TrimSpace(value)
		switch {
		case is(name, "Content-Length"):
			length, err := strconv.ParseInt(string(value), 10, 64)
			doubtful = doubtful || err != nil || length < 0 || h.length != unknownLength && h.length != length
			h.length = length
		case is(name, "Transfer-Encoding"):
			h.chunked = h.chunked || hasToken(value, "chunked")
		case is(name, "Connection"):
			h.closing = h.closing || hasToken(value, "close")
			persistent = persistent || hasToken(value, "keep-alive")
		case is(name, "Location") && h.location == "":
			h.location = fieldValue(value)
		case is(name, "Retry-After") && h.retryAfter == "":
			h.retryAfter = fieldValue(value)
		}
	}

	if h.status/100 == 1 || h.status == http.StatusNoContent || h.status == http.StatusNotModified {
		// These have no body, but a server that announces one may send it.
		h.closing = h.closing || h.length > 0 || h.chunked || h.status == http.StatusSwitchingProtocols
		h.length, h.chunked = 0, false
	} else if doubtful || h.chunked {
		h.length = unknownLength
	}
	surplus := h.length != unknownLength && int64(r.in.Buffered()) > h.length
	h.closing = h.closing || !persistent || doubtful || surplus || h.length == unknownLength && !h.chunked
	return h, nil
}

// line returns the next line without its ending. It is valid until the next call. Of a
// line that is longer than the buffer, only the start is returned.
func (r *headReader) line() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	r.left -= len(line)
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
		for errors.Is(err, bufio.ErrBufferFull) && r.left >= 0 {
			var more []byte
			more, err = r.in.ReadSlice('\n')
			r.left -= len(more)
		}
	}
	if r.left < 0 {
		return nil, errLongHead
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil // The next call reports it.
	}
	return bytes.TrimRight(line, "\r\n"), err
}

func is(text []byte, name string) bool {
	return len(text) == len(name) && bytes.EqualFold(text, []byte(name))
}

func hasToken(value []byte, token string) bool {
	return is(value, token) || bytes.IndexByte(value, ',') >= 0 && httpguts.HeaderValuesContainsToken([]string{string(value)}, token)
}

func fieldValue(value []byte) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return -1
		}
		return r
	}, string(value))
}

// body returns the body that follows the head.
func (h head) body(in *bufio.Reader) io.Reader {
	switch {
	case h.chunked:
		return io.MultiReader(httputil.NewChunkedReader(in), trailers{&headReader{in, headBytes}})
	case h.length == unknownLength:
		return in
	}
	return io.LimitReader(in, h.length)
}

// trailers skips the lines that end a chunked body.
type trailers struct{ *headReader }

func (t trailers) Read([]byte) (int, error) {
	line, err := t.line()
	if err == nil && len(line) == 0 {
		err = io.EOF
	}
	return 0, err
}
