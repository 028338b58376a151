package console

import (
	"fmt"
	"hash/fnv"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/problem"
)

// A form that edits something carries the version that it was filled from, and a digest of
// each field as it was then. That tells the reader's edits from those of another tab.

var errChangedMeanwhile = problem.New(http.StatusPreconditionFailed,
	"this was changed elsewhere while you were editing; the form now has those changes and yours, so check it and save again")

// digestOf ignores what a browser and Field do to a value, and the order of ticked boxes.
func digestOf(values []string) string {
	var words []string
	for _, value := range values {
		if value = cleanField(value); value != "" {
			words = append(words, value)
		}
	}
	slices.Sort(words)
	digest := fnv.New64a()
	fmt.Fprintf(digest, "%q", words)
	return fmt.Sprintf("%x", digest.Sum64())
}

// edited reports whether the reader has changed a field. A form with no digests changes them all.
func (v *visit) edited(name string) bool {
	was, _ := url.ParseQuery(v.Field("was")) // what cannot be read counts as changed
	return was.Get(name) != digestOf(v.Form[name])
}

// fillForm gives the form the stored values of a version, except in the fields that the reader has edited.
func (v *visit) fillForm(stored url.Values, version string) {
	was := url.Values{}
	for name, values := range stored {
		if was.Set(name, digestOf(values)); v.Method == http.MethodGet || !v.edited(name) {
			v.Form[name] = values
		}
	}
	v.Form.Set("was", was.Encode())
	v.Form.Set("version", version)
}

func cleanField(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) // browsers send every line break as CRLF
}
