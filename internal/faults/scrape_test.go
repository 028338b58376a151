package faults

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/testkit"
)

// scrape returns a node's samples by name and labels, as in pombo_attempts_total{outcome="retry"}.
func scrape(node *testkit.Service) map[string]float64 {
	samples := map[string]float64{}
	for line := range strings.Lines(node.Call("GET", "/metrics", "").Want(http.StatusOK).Body) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			samples[name] = value
		}
	}
	return samples
}
