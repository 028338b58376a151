package audit

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/pombo/pombo/internal/input"
)

const longestValue = 2200 // bytes; a whole URL or filter fits

// Changes says what an action changed, by field.
type Changes map[string]Change

// Change is one field before and after. Both are left out for a secret.
type Change struct {
	From jsontext.Value `json:"from,omitzero"`
	To   jsontext.Value `json:"to,omitzero"`
}

// Diff compares the JSON objects of two values. Either may be nil, for something that is
// created or deleted. Neither may hold a secret.
func Diff(before, after any) Changes {
	from, to, changes := fieldsOf(before), fieldsOf(after), Changes{}
	for _, fields := range []map[string]jsontext.Value{from, to} {
		for name := range fields {
			if !bytes.Equal(from[name], to[name]) {
				changes[name] = Change{shorten(from[name]), shorten(to[name])}
			}
		}
	}
	return changes
}

func fieldsOf(value any) (fields map[string]jsontext.Value) {
	object, _ := json.Marshal(value, input.Payload, json.Deterministic(true)) // callers give plain structs
	_ = json.Unmarshal(object, &fields, input.Payload)
	return fields
}

func shorten(value jsontext.Value) jsontext.Value {
	if len(value) <= longestValue {
		return value
	}
	return fmt.Appendf(nil, `"(%d bytes)"`, len(value))
}
