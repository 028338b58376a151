package subscriptionfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"regexp"

	"github.com/pombo/pombo/internal/input"
)

var (
	errNotObject = errors.New("not a JSON object; check its quotes, commas and brackets")
	errOpenArray = errors.New("the file ends before its array does, so it may have been cut short")
	nextObject   = regexp.MustCompile(`\n[ \t]*\{`)
)

// readJSON takes objects in a row, or in an array. After one that is broken it goes on
// at the next line that opens an object, so that one pass names every bad row.
func readJSON(text []byte) (rows []Row) {
	line, inArray := 1, false
	pass := func(length int) { line, text = line+bytes.Count(text[:length], []byte("\n")), text[length:] }
	for {
		pass(len(text) - len(bytes.TrimLeft(text, " \t\n,")))
		switch {
		case len(text) == 0 && inArray:
			return append(rows, Row{Line: line, Err: errOpenArray})
		case len(text) == 0:
			return rows
		case text[0] == '[' && !inArray, text[0] == ']' && inArray:
			inArray = !inArray
			pass(1)
			continue
		}
		value, err := jsontext.NewDecoder(bytes.NewBuffer(text), input.Payload).ReadValue()
		if err == nil && value.Kind() == '{' {
			rows = append(rows, rowOf(line, value))
			pass(len(value))
			continue
		}
		rows = append(rows, Row{Line: line, Err: errNotObject})
		next := nextObject.FindIndex(text)
		if next == nil {
			return rows
		}
		pass(next[1] - 1)
	}
}
