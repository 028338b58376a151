package testkit

import (
	"net/http"
	"strconv"
	"strings"
)

// Metrics returns the node's samples by name and labels, as in pombo_attempts_total{outcome="retry"}.
func (s *Service) Metrics() map[string]float64 {
	s.t.Helper()
	samples := map[string]float64{}
	for line := range strings.Lines(s.Call("GET", "/metrics", "").Want(http.StatusOK).Body) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			samples[name] = value
		}
	}
	return samples
}
