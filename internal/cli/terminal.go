package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
)

// terminal is a command's streams. Results go to out, and everything else to err.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// printf writes one line of the result. Control characters in it, line breaks too, are shown as text.
func (t terminal) printf(format string, args ...any) {
	fmt.Fprintln(t.out, visible(fmt.Sprintf(format, args...)))
}

// notef is printf for a line that is not part of the result.
func (t terminal) notef(format string, args ...any) {
	fmt.Fprintln(t.err, visible(fmt.Sprintf(format, args...)))
}

// open returns the named file, or standard input for "-".
func (t terminal) open(name string) (io.ReadCloser, error) {
	if name != "-" {
		return os.Open(name)
	}
	if file, ok := t.in.(*os.File); ok {
		return file, nil // whose size may be known
	}
	return io.NopCloser(t.in), nil
}

// visible spells out the characters that a terminal would obey instead of showing.
func visible(text string) string {
	return replaceUnsafe(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// replaceUnsafe replaces the characters that move the cursor or reorder text. Bytes that are
// not UTF-8 become U+FFFD.
func replaceUnsafe(text string, replacement func(rune) string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			shown.WriteString(replacement(r))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
