package cli

import (
	"context"

	"github.com/pombo/pombo/internal/demo"
)

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context, term terminal) error {
	return demo.Tour(ctx, term.out)
}
