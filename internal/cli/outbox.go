package cli

import (
	"io"

	"github.com/pombo/pombo/internal/outbox"
)

type outboxCommand struct {
	Schema outboxSchemaCommand `cmd:"" help:"Print the SQL that makes the table pombo_outbox."`
}

type outboxSchemaCommand struct{}

func (outboxSchemaCommand) Help() string {
	return `Run it in your application's PostgreSQL, or add it to your migrations. Then serve with --outbox.

Example:

	pombo outbox schema | psql "$DATABASE_URL"`
}

func (outboxSchemaCommand) Run(term terminal) error {
	_, err := io.WriteString(term.out, outbox.Schema)
	return err
}
