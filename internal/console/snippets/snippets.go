// Package snippets holds the verifiers that the portal offers for copying. Each
// needs only its language's standard library.
package snippets

import (
	_ "embed"
	"strings"
)

var (
	//go:embed verify.go
	golang string
	//go:embed verify.mjs
	node string
	//go:embed verify.py
	python string
)

// Snippet is a verifier, and how its language's servers get at a request's bytes.
type Snippet struct{ Language, Code, RawBody string }

// All are the snippets.
var All = []Snippet{
	{"Go", strings.TrimLeft(strings.TrimPrefix(golang, "package snippets"), "\r\n"), "io.ReadAll(r.Body)"},
	{"Node.js", node, `express.raw({ type: "*/*" })`},
	{"Python", python, "request.get_data()"},
}
