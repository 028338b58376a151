package shape

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/input"
)

const (
	longestMessage = 4000 // of any service, in characters
	summaryFields  = 20
	longestName    = 80
	longestValue   = 300
	ellipsis       = "…"
)

// A message is plain text. A transform's has no title or footer.
type message struct{ title, text, footer string }

// summary lists the first fields of an event's data, one on a line, as in `customer.name: Ada`.
func summary(e *expr.Event) message {
	var lines []string
	decoder := jsontext.NewDecoder(bytes.NewBuffer(e.Data), input.Payload)
	for previous := jsontext.Kind(0); len(lines) <= summaryFields; {
		token, err := decoder.ReadToken()
		if err != nil { // the end, since published data is well-formed
			break
		}
		kind, value := token.Kind(), token.String()
		parent, position := decoder.StackIndex(decoder.StackDepth())
		isName := parent == '{' && position%2 == 1
		switch {
		case previous == '[' && kind == ']', previous == '{' && kind == '}':
			if decoder.StackDepth() > 0 {
				lines = append(lines, field(decoder.StackPointer(), "(empty)"))
			}
		case !isName && !strings.ContainsRune("[]{}", rune(kind)):
			lines = append(lines, field(decoder.StackPointer(), value))
		}
		previous = kind
	}
	if len(lines) > summaryFields {
		lines[summaryFields] = ellipsis
	}
	return message{title: e.Type, text: strings.Join(lines, "\n"), footer: e.ID + " · " + e.Timestamp}
}

// field keeps to one line, so that a value cannot pose as another field.
func field(pointer jsontext.Pointer, value string) string {
	line := shorten(value, longestValue)
	if pointer != "" {
		line = shorten(input.Path(slices.Collect(pointer.Tokens())), longestName) + ": " + line
	}
	return strings.Join(strings.Fields(printable(line)), " ")
}

// printable leaves \n as the only line break, and drops control characters and those that reverse the text's direction.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029':
			return '\n'
		case r != '\t' && unicode.IsControl(r), '\u202a' <= r && r <= '\u202e', '\u2066' <= r && r <= '\u2069':
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// shorten cuts text to a number of characters, and marks the cut.
func shorten(text string, most int) string {
	for at := range text {
		if most--; most < 0 {
			return text[:at] + ellipsis
		}
	}
	return text
}

// width counts as JavaScript does, the strictest way in which a service may mean "characters".
func width(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// fit escapes as much of text as fits in room. It cuts first, so that it never splits an escape.
func fit(text string, room int, escape func(string) string) string {
	if whole := escape(text); width(whole) <= room {
		return whole
	}
	tooMany := sort.Search(room, func(n int) bool { return width(escape(shorten(text, n))) > room })
	return escape(shorten(text, max(tooMany-1, 0)))
}

// compose puts a message's parts on their own lines, and cuts its text so that all of them fit in room.
func compose(title, text, footer string, room int, escape func(string) string) string {
	for _, part := range []string{title, footer} {
		if part != "" {
			room -= width(part) + 1
		}
	}
	return strings.Join(slices.DeleteFunc([]string{title, fit(text, room, escape), footer}, func(part string) bool { return part == "" }), "\n")
}
