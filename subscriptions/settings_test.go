package subscriptions

import (
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/input"
)

// In a merge patch a null removes one header. Here it would replace them all with an empty one.
func TestHeadersAndMetadataHoldOnlyStrings(t *testing.T) {
	for body, want := range map[string]string{
		`{"headers":{"X-Old":null}}`:           `headers: "X-Old" is null`,
		`{"metadata":{"a":"b","c":null}}`:      `metadata: "c" is null`,
		`{"metadata":{"a":1}}`:                 "metadata.a: must be a string",
		`{"metadata":{"a":"b","a":"c"}}`:       "metadata.a: is given twice",
		`{"headers":[]}`:                       "headers: must be a JSON object",
		`{"headers":null,"metadata":{"a":""}}`: "",
	} {
		if err := input.Decode([]byte(body), &Change{}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}

func TestAStarStandsForAnyText(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*": true, "order.*": true, "*.created": true, "order.*.created": true, "o*r*d": true, "order.eu/de.created": true, "order.eu/de.created*": true,
		"order": false, "*.create": false, "rder.*": false, "order.*.created.*": false, "*created*created": false, "order.eu/de.c*.created": false,
	} {
		if got := covers(pattern, "order.eu/de.created"); got != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}
