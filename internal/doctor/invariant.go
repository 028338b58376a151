package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/store"
)

const examplesShown = 3

// A breach is one rule with all the faults against it.
type breach struct {
	rule     string
	count    int
	examples []string
}

func describe(breaches []*breach) string {
	lines := make([]string, len(breaches))
	for i, b := range breaches {
		lines[i] = fmt.Sprintf("%s (%d found: %s)", b.rule, b.count, strings.Join(b.examples, ", "))
	}
	return strings.Join(lines, "; ")
}

// Invariant returns an error that names each rule that the store breaks: every
// pending delivery is in exactly one place; every lane with work has a wake-up
// or a lease, or is paused; counters agree; nothing has outlived its owner. It
// may run beside a busy service.
func Invariant(ctx context.Context, s *store.Store) error {
	breaches, err := audit(ctx, s)
	if len(breaches) > 0 {
		return errors.Join(errors.New(describe(breaches)), err)
	}
	return err
}

func audit(ctx context.Context, s *store.Store) (breaches []*breach, err error) {
	err = s.Audit(ctx, func(fault store.Fault) {
		i := slices.IndexFunc(breaches, func(b *breach) bool { return b.rule == fault.Rule })
		if i < 0 {
			i, breaches = len(breaches), append(breaches, &breach{rule: fault.Rule})
		}
		if breaches[i].count++; breaches[i].count <= examplesShown {
			breaches[i].examples = append(breaches[i].examples, fault.Subject)
		}
	})
	return breaches, err
}
