package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

type previewSubscription struct {
	oneSubscription
	Event string   `xor:"event" required:"" placeholder:"ID" help:"A stored event."`
	Type  string   `xor:"event" required:"" and:"made-up" placeholder:"TYPE" help:"Or else the type of a made-up one."`
	Data  string   `and:"made-up" placeholder:"FILE" help:"Its data, as JSON; - is standard input."`
	Tag   []string `sep:"none" placeholder:"TAG" help:"One of its tags. Repeat the flag for more."`
	shapeFlags
}

func (previewSubscription) Help() string {
	return `--filter, --body and --transform stand in for the subscription's own, and are not saved.

Example:

	pombo subscriptions preview --tenant acme billing --event invoice-1042-paid --body slack`
}

func (c previewSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	trial := client.Trial{EventID: c.Event, Type: c.Type, Tags: c.Tag, Filter: c.Filter, Transform: c.Transform, Body: c.Body}
	if c.Data != "" {
		saved, err := term.readAll(c.Data)
		if err != nil {
			return err
		}
		trial.Data = input.Text(saved)
	}
	preview, err := tenant.Preview(ctx, c.ID, trial)
	if err != nil {
		return err
	}
	return show(term, c.format, preview, func(t *table, p client.Preview) {
		if !p.Matches {
			term.notef("The subscription does not want this event. If it did, it would get:")
		}
		for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
			t.field(name+":", p.Headers[name])
		}
		t.row()
		t.row(p.Body)
	})
}
