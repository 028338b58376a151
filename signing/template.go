package signing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// field is a placeholder in a template.
type field int

const (
	noField field = iota
	fieldID
	fieldTenant
	fieldType
	fieldSeconds
	fieldMillis
	fieldBody
	fieldSignature
	fieldCount
)

var fieldNames = [fieldCount]string{"", "{id}", "{tenant}", "{type}", "{timestamp}", "{timestamp_ms}", "{body}", "{signature}"}

// placeholder also matches near misses, such as "{ Body }", so that they are refused and not sent
// as text. Other braces, such as those of JSON, are text.
var placeholder = regexp.MustCompile(`\{ *[A-Za-z_][\w.-]* *\}`)

// values holds the text of each field but the body.
type values [fieldCount]string

// template is a run of pieces, each of which is some text and then a field.
type template []piece

type piece struct {
	text  string
	field field
}

// checkTemplate allows the fields of a Message, and the one that is special to the template's place.
func checkTemplate(text string, special field) error {
	if len(text) > maxTemplateBytes {
		return fmt.Errorf("may be %d bytes at most", maxTemplateBytes)
	}
	for _, name := range placeholder.FindAllString(text, -1) {
		if !slices.Contains(fieldNames[fieldID:fieldBody], name) && name != fieldNames[special] {
			return fmt.Errorf("%.60s is not one of {id}, {tenant}, {type}, {timestamp}, {timestamp_ms} and %s", name, fieldNames[special])
		}
	}
	return nil
}

// parseTemplate reads a template that checkTemplate has passed.
func parseTemplate(text string) template {
	var parsed template
	end := 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		parsed = append(parsed, piece{text[end:at[0]], field(slices.Index(fieldNames[:], text[at[0]:at[1]]))})
		end = at[1]
	}
	return append(parsed, piece{text: text[end:]})
}

func (t template) has(f field) bool {
	return slices.ContainsFunc(t, func(p piece) bool { return p.field == f })
}

func (t template) fill(v *values) string {
	text := make([]byte, 0, headerRoom)
	for _, p := range t {
		text = append(append(text, p.text...), v[p.field]...)
	}
	return string(text)
}

// pattern matches what fill makes, with a group for each field in order.
func (t template) pattern(signatures string) *regexp.Regexp {
	groups := values{fieldID: `(.*?)`, fieldTenant: `(.*?)`, fieldType: `(.*?)`, fieldSeconds: `(\d+)`, fieldMillis: `(\d+)`, fieldSignature: "(" + signatures + ")"}
	var expression strings.Builder
	for _, p := range t {
		expression.WriteString(regexp.QuoteMeta(p.text) + groups[p.field])
	}
	return regexp.MustCompile("^" + expression.String() + "$")
}
