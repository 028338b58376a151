package console

import (
	"fmt"

	"github.com/pombo/pombo/internal/console/snippets"
)

// packageCalls returns how the TypeScript and Python packages verify a built-in profile.
func packageCalls(profile string, envelope bool) []snippets.Library {
	const note = "It is on no public registry, so ask us for it. It also unpacks batches."
	key, script, python := "secret", "", "" // the name of the variable, and more options
	if profile == "ed25519" {
		key = "public_key"
	}
	if !envelope {
		script, python = ", raw: true", ", raw=True"
	}
	return []snippets.Library{
		{
			Name: "sender's own", Language: "Node.js", Import: `import { Verifier } from "pombo";`, Note: note,
			Call: fmt.Sprintf(`const events = new Verifier({ secret: %s, profile: %q%s }).verify(headers, body);`, key, profile, script),
		},
		{
			Name: "sender's own", Language: "Python", Import: "from pombo import Verifier", Note: note,
			Call: fmt.Sprintf(`events = Verifier(%s, profile=%q%s).verify(headers, body)`, key, profile, python),
		},
	}
}
