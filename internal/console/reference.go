package console

import (
	"sync"

	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console/reference"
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
