package cli

import "github.com/pombo/pombo/internal/version"

type versionCommand struct{}

func (versionCommand) Run(term terminal) error {
	term.printf("pombo %s", version.String())
	return nil
}
