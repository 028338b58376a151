package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pombo/pombo/internal/store"
)

// Invariant returns an error that names each rule that the store breaks: counters
// agree with the rows, every pending delivery can get its turn, and nothing has
// outlived its owner. It may run beside a busy service.
func Invariant(ctx context.Context, s *store.Store) error {
	breaches, err := s.Breaches(ctx)
	if len(breaches) > 0 {
		return errors.Join(errors.New(describe(breaches)), err)
	}
	return err
}

func (e *examination) invariant(ctx context.Context) (Finding, error) {
	breaches, err := e.Store.Breaches(ctx)
	if len(breaches) == 0 {
		return found(OK, "counters agree, every pending delivery can get its turn and nothing is orphaned"), err
	}
	return Finding{Detail: describe(breaches)}.worse(Failure,
		"keep a copy of the data, then pombo export and pombo import into an empty database, which counts everything again"), err
}

func describe(breaches []store.Breach) string {
	lines := make([]string, len(breaches))
	for i, b := range breaches {
		lines[i] = fmt.Sprintf("%s (%d found: %s)", b.Rule, b.Count, strings.Join(b.Examples, ", "))
	}
	return strings.Join(lines, "; ")
}
