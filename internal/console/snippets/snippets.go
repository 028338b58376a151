// Package snippets holds the verifiers that the portal offers for copying. Each needs only its
// language's standard library, except that Python needs cryptography for Ed25519.
package snippets

import (
	"embed"
	"path"
	"strings"
)

//go:embed verify.go verify.mjs verify.py */verify.go */verify.mjs */verify.py
var files embed.FS

// Snippet is a verifier, and how its language's servers get at a request's bytes.
type Snippet struct{ Language, Code, RawBody string }

// All are the snippets for the "t=…,v1=…" signature of the pombo and stripe profiles.
var All = snippetsIn(".")

func snippetsIn(dir string) []Snippet {
	read := func(name string) string {
		code, err := files.ReadFile(path.Join(dir, name))
		if err != nil {
			panic(err) // the files are embedded
		}
		return string(code)
	}
	_, golang, _ := strings.Cut(read("verify.go"), "import (")
	return []Snippet{
		{"Go", "package webhook\n\nimport (" + golang, "io.ReadAll(r.Body)"},
		{"Node.js", read("verify.mjs"), `express.raw({ type: "*/*" })`},
		{"Python", read("verify.py"), "request.get_data()"},
	}
}
