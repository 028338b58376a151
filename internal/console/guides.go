package console

import (
	"sync"

	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console/reference"
	"github.com/pombo/pombo/internal/console/snippets"
)

var apiReference = sync.OnceValues(func() (reference.Reference, error) { return reference.Parse(api.OpenAPI) })

type referencePage struct {
	reference.Reference
	PublicURL string
}

func (c *console) reference(v *visit) error {
	parsed, err := apiReference()
	if err != nil {
		return err
	}
	return show(v, "reference", referencePage{parsed, c.PublicURL})
}

type verifyPage struct {
	Header   string
	Snippets []snippets.Snippet
}

func (c *console) verify(v *visit) error {
	return show(v, "verify", verifyPage{c.SignatureHeader, snippets.All})
}
