package api

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// OpenAPI is the document that describes the API, in YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte

type health struct {
	Status string `json:"status"`
}

func (a *api) healthy(c *call) error { return answer(c, http.StatusOK, health{"ok"}, nil) }

// ready needs no key, so concurrent callers share one probe of the database and cannot flood it.
func (a *api) ready(c *call) error {
	_, err := a.probe.Get(c.Context(), func(ctx context.Context, none struct{}) (struct{}, error) { return none, a.Store.Probe(ctx) })
	return answer(c, http.StatusOK, health{"ok"}, err)
}

func (a *api) openAPI(c *call) error {
	c.w.Header().Set("Content-Type", "application/yaml")
	_, _ = c.w.Write(OpenAPI) // fails only if the caller has gone
	return nil
}

func (a *api) metrics(c *call) error {
	promhttp.HandlerFor(a.Metrics.Registry, promhttp.HandlerOpts{}).ServeHTTP(c.w, c.Request)
	return nil
}
