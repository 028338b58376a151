package cli

import (
	"fmt"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/subscriptions"
)

type keygenCommand struct{}

func (keygenCommand) Help() string {
	return `A service with an external Redis needs both, and all of its nodes need the same ones.

Example:

	(umask 077; pombo keygen > pombo.env)`
}

func (keygenCommand) Run(term terminal) error {
	_, err := fmt.Fprint(term.out, datadir.Keys{API: access.GenerateKey(), Encryption: subscriptions.GenerateEncryptionKey()})
	return err
}
