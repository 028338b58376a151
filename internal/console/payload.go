package console

import (
	"bytes"
	"encoding/json"
	"html/template"
	"regexp"
	"strings"
)

// Indenting can make a deep document a hundred times longer, so a large one is
// shown as it is, and only the start of a huge one.
const (
	mostFormatted = 64 << 10
	mostShown     = 256 << 10
)

// indented changes only the space between tokens: no number or escape is parsed.
func indented(document []byte) string {
	var out bytes.Buffer
	if len(document) > mostFormatted || json.Indent(&out, document, "", "  ") != nil || out.Len() > mostShown {
		return string(document)
	}
	return out.String()
}

// A string, with its colon if it is a name, or another scalar.
var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[-\w.+]+`)

// formatJSON returns a document indented and coloured. It is the only markup
// that is not made by a template, so it escapes every part itself.
func formatJSON(document []byte) template.HTML {
	if len(document) > mostShown {
		return template.HTML(escape(string(document[:mostShown])) + "\n<em>… and more, which is too long to show.</em>")
	}
	text := indented(document)
	if len(text) > mostFormatted {
		return template.HTML(escape(text))
	}
	var out strings.Builder
	done := 0
	for _, at := range jsonToken.FindAllStringIndex(text, -1) {
		token, class := text[at[0]:at[1]], "literal"
		switch token[len(token)-1] {
		case ':':
			class = "name"
		case '"':
			class = "string"
		}
		out.WriteString(escape(text[done:at[0]]) + `<span class="` + class + `">` + escape(token) + "</span>")
		done = at[1]
	}
	return template.HTML(out.String() + escape(text[done:]))
}

func escape(text string) string { return template.HTMLEscapeString(visible(text)) }
