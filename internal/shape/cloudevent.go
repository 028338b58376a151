// Package shape makes the bodies that other systems expect: chat messages and CloudEvents.
package shape

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/url"
	"slices"

	"github.com/pombo/pombo/internal/expr"
)

// CloudEventContentType is the Content-Type of CloudEvent's body.
const CloudEventContentType = "application/cloudevents+json; charset=utf-8"

// CloudEvent returns an event in the structured mode of CloudEvents 1.0, with its data byte for byte.
func CloudEvent(e *expr.Event) []byte {
	head := marshal(struct {
		Version     string `json:"specversion"`
		ID          string `json:"id"`
		Source      string `json:"source"` // an id is unique within its source, as ours are within a tenant
		Type        string `json:"type"`
		Time        string `json:"time,omitempty"`
		Tenant      string `json:"tenant"`
		ContentType string `json:"datacontenttype"`
	}{"1.0", e.ID, "/tenants/" + url.PathEscape(e.Tenant), e.Type, e.Timestamp, e.Tenant, "application/json"})
	return slices.Concat(head[:len(head)-1], []byte(`,"data":`), e.Data, []byte("}"))
}

// marshal writes maps in a fixed order, so that every attempt sends the same bytes.
func marshal(body any) []byte {
	text, _ := json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings, lists and maps cannot fail
	return text
}
