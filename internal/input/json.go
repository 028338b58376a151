// Package input reads what people send: JSON documents, names, times and
// durations. Its errors name the field and the remedy.
package input

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pombo/pombo/internal/problem"
)

// MaxDepth is how deeply an event's data may nest.
const MaxDepth = 128

// Payload lets through what JSON's grammar allows in a publisher's data:
// repeated names, and escapes of half a surrogate pair.
var Payload = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Text returns a file as UTF-8, whichever byte order mark it was saved with.
func Text(saved []byte) []byte {
	if len(saved) > 0 && saved[0] < utf8.RuneSelf { // spares a copy
		return saved
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // neither decoder fails
	return text
}

// Decode reads one JSON document into the struct that target points to, and
// refuses fields that the struct lacks. A blank document counts as {}.
func Decode(document []byte, target any, options ...json.Options) error {
	text := Text(document)
	if !utf8.Valid(text) || slices.Contains(text[:min(len(text), 2)], 0) { // UTF-16 with no byte order mark
		return problem.New(http.StatusBadRequest, "the body is not valid UTF-8; save it as UTF-8 and send it again")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	err := json.Unmarshal(text, target, json.RejectUnknownMembers(true), json.JoinOptions(options...))
	if err == nil {
		return nil
	}
	if !jsontext.Value(text).IsValid(Payload) {
		if TooDeep(text, 1000) { // the parser gives up, far past any limit of ours
			return problem.Invalid("the body nests too deeply; data may have %d levels", MaxDepth)
		}
		return problem.New(http.StatusBadRequest, "the body is not JSON: %s", syntaxOf(text))
	}
	return explain(err, reflect.TypeOf(target))
}

func syntaxOf(text []byte) string {
	var value jsontext.Value
	err := json.Unmarshal(text, &value, Payload)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("%v at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return fmt.Sprint(err)
}

// explain words the error of a well-formed document that does not fit its struct.
func explain(err error, target reflect.Type) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return problem.Invalid("%s: is given twice; give it once", path(syntax.JSONPointer))
		}
		return problem.Invalid("%s: %v", path(syntax.JSONPointer), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := path(semantic.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		if semantic.GoType != nil {
			target = semantic.GoType
		}
		return problem.Invalid("%s: unknown field; %s", field, fieldsOf(target))
	}
	if cause, ok := errors.AsType[*problem.Problem](err); ok {
		return problem.Within(field+": ", cause)
	}
	return problem.Invalid("%s: must be %s", field, kindOf(semantic.GoType))
}

func path(pointer jsontext.Pointer) string { return Path(slices.Collect(pointer.Tokens())) }

// Path spells a place in a document as people do: events[3].type.
func Path(tokens []string) string {
	var spelled strings.Builder
	for _, token := range tokens {
		if _, err := strconv.Atoi(token); err == nil {
			spelled.WriteString("[" + token + "]")
		} else {
			spelled.WriteString("." + token)
		}
	}
	if spelled.Len() == 0 {
		return "the body"
	}
	return fmt.Sprintf("%.200s", strings.TrimPrefix(spelled.String(), "."))
}

func fieldsOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "this call takes none"
	}
	return "the fields are " + strings.Join(names, ", ")
}

func kindOf(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[Duration]():
		return `a duration in quotes, such as "30s"`
	case reflect.TypeFor[Time]():
		return `a time in quotes, such as "` + timeExample + `"`
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "a JSON object"
	}
}

// Optional is a field of a partial update: absent leaves the value as it is,
// and null returns it to its default.
type Optional[T any] struct {
	Value T
	Given bool
}

// Given returns an Optional that holds value.
func Given[T any](value T) Optional[T] { return Optional[T]{Value: value, Given: true} }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (o *Optional[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	o.Given = true
	return json.UnmarshalDecode(decoder, &o.Value)
}

// ApplyTo overwrites target if the field was given.
func (o Optional[T]) ApplyTo(target *T) {
	if o.Given {
		*target = o.Value
	}
}

// TooDeep reports whether arrays and objects nest more than most levels in a JSON text.
func TooDeep(text []byte, most int) bool {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= most {
		return false
	}
	depth := 0
	for i := 0; i < len(text) && depth <= most; i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return depth > most
}
