package cli

import (
	"context"
	"errors"

	"github.com/pombo/pombo/internal/app"
)

type resetSecretsCommand struct {
	Yes bool `novariable:"" help:"Confirm that the key is lost for good."`
	app.StoreSettings
}

func (resetSecretsCommand) Help() string {
	return `Stop the service, and give the storage flags that serve has. Each subscription that cannot be decrypted gets a new secret, loses its headers and other credentials, and is paused. Its tenant and id are printed. Events and deliveries are kept.

Example:

	pombo reset-secrets --yes > paused.txt`
}

func (c resetSecretsCommand) Run(ctx context.Context, term terminal) error {
	if !c.Yes {
		return errors.New("this replaces every secret that the encryption key cannot read, and cannot be undone; add --yes if the key is lost for good")
	}
	reset := 0
	err := app.ResetSecrets(ctx, c.StoreSettings, func(tenant, id string) {
		reset++
		term.printf("%s %s", tenant, id)
	})
	if err == nil {
		term.notef("Made a new secret for %s. Start the service, give each endpoint its secret, set its credentials again, and resume it.", count(reset, "subscription"))
	}
	return err
}
