package console

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	mostTypos    = 2   // that still suggest a name
	recentEvents = 200 // whose types count as known
)

// A misspelling is an event type that is not known, and a known one that is nearly the same.
type misspelling struct{ Typed, Known string }

// misspellings compares names, and prefixes that end in *, with the catalogue and with the tenant's recent events.
func (c *console) misspellings(v *visit, patterns ...string) ([]misspelling, error) {
	known, err := c.catalogued(v)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	tenant, err := c.Store.Tenant(v.Context(), v.Tenant)
	if err != nil {
		return nil, err
	}
	events, err := c.Store.Events(v.Context(), tenant, store.EventQuery{To: webhook.Never, Limit: recentEvents})
	for _, event := range events {
		if !slices.Contains(known, event.Type) && event.DeliverAt <= c.Store.Now() {
			known = append(known, event.Type)
		}
	}
	return misspelt(patterns, known), err
}

func (c *console) catalogued(v *visit) (names []string, err error) {
	catalogue, err := c.Catalog.All(v.Context())
	for _, t := range catalogue {
		names = append(names, t.Name)
	}
	return names, err
}

func misspelt(patterns, known []string) (found []misspelling) {
	for _, pattern := range patterns {
		typed, isPrefix := strings.CutSuffix(pattern, "*")
		if typed == "" || strings.Contains(typed, "*") || slices.Contains(known, typed) {
			continue
		}
		nearest, least := "", mostTypos+1
		for _, name := range known {
			part := name
			if isPrefix {
				part = name[:min(len(name), len(typed))]
			}
			if part == typed {
				nearest = ""
				break
			}
			if typos := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(part)); typos < least && 2*typos < len(typed) {
				nearest, least = name, typos
			}
		}
		if nearest != "" {
			found = append(found, misspelling{pattern, nearest})
		}
	}
	return found
}
