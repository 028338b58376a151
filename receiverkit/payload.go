package receiverkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const (
	jsonContentType = "application/json"
	byteOrderMark   = "\uFEFF"
)

// payload is a body whose shape is up to the sender. Its fields are in a map because a struct
// would match their names in any case, and fail on one of an unexpected type.
type payload struct {
	json   json.RawMessage            // nil if the body is not JSON
	fields map[string]json.RawMessage // nil if it is not an object
}

// parsePayload takes a body that is not JSON only if contentType says that it is something else.
func parsePayload(body []byte, contentType string) (payload, error) {
	p := payload{json: bytes.TrimPrefix(body, []byte(byteOrderMark))}
	err := json.Unmarshal(p.json, &p.fields)
	if _, invalid := errors.AsType[*json.SyntaxError](err); !invalid {
		return p, nil
	}
	if contentType != "" && !strings.Contains(strings.ToLower(contentType), "json") {
		return payload{}, nil
	}
	return payload{}, fmt.Errorf("%w: the body is not JSON: %w", ErrMalformed, err)
}

// envelope reads the fields that pombo sends and Standard Webhooks recommends.
func (p payload) envelope() Event {
	data, wrapped := p.fields["data"]
	if !wrapped {
		data = p.json
	}
	test := wrapped && string(p.fields["test"]) == "true"
	return Event{Tenant: p.text("tenant"), ID: p.text("id"), Type: p.text("type"), Data: data, Test: test}.at(p, "timestamp")
}

// unwrap returns the object in a field, or p itself if the field holds none.
func (p payload) unwrap(name string) payload {
	if inner, err := parsePayload(p.fields[name], jsonContentType); err == nil && inner.fields != nil {
		return inner
	}
	return p
}

// text returns a string, or a number digit for digit, and "" for anything else.
func (p payload) text(name string) string {
	var text string
	if json.Unmarshal(p.fields[name], &text) == nil {
		return text
	}
	var number json.Number
	if json.Unmarshal(p.fields[name], &number) == nil {
		return number.String()
	}
	return ""
}
