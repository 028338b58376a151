package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

type signingProfilesCommand struct {
	connection
	List   listProfiles  `cmd:"" default:"withargs" help:"List signing profiles. This is the default."`
	Get    getProfile    `cmd:"" help:"Show a profile."`
	Put    putProfile    `cmd:"" help:"Add a profile, or replace it for all who sign with it."`
	Delete deleteProfile `cmd:"" help:"Delete a profile that no subscription has."`
}

func (signingProfilesCommand) Help() string {
	return `Example:

	echo '{"algorithm": "hmac-sha256", "content": "{body}", "encoding": "hex", "headers": {"X-Acme-Signature": "sha256={signature}"}}' |
	  pombo signing-profiles put acme -`
}

type listProfiles struct{ format }

var profileColumns = columns[client.SigningProfile]{"profiles", []string{"NAME", "BUILT IN", "OPEN TO REPLAY", "HEADERS"}, func(p client.SigningProfile) []string {
	return []string{p.Name, unlessZero(p.BuiltIn), unlessZero(p.OpenToReplay), join(p.HeaderNames)}
}}

func (c listProfiles) Run(ctx context.Context, term terminal, service *client.Client) error {
	return profileColumns.list(term, listing{format: c.format}, service.SigningProfiles(ctx))
}

type oneProfile struct {
	Name string `arg:"" help:"The profile's name."`
	format
}

type getProfile struct{ oneProfile }

func (c getProfile) Run(ctx context.Context, term terminal, service *client.Client) error {
	profile, err := service.SigningProfile(ctx, c.Name)
	if err != nil {
		return err
	}
	return show(term, c.format, profile, describeProfile)
}

type putProfile struct {
	oneProfile
	File string `arg:"" help:"The profile as JSON; - is standard input."`
}

func (c putProfile) Run(ctx context.Context, term terminal, service *client.Client) error {
	saved, err := term.readAll(c.File)
	if err != nil {
		return err
	}
	var given signing.Profile
	if err := input.Decode(saved, &given); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	profile, err := service.PutSigningProfile(ctx, c.Name, given)
	if err != nil {
		return err
	}
	return show(term, c.format, profile, describeProfile)
}

type deleteProfile struct{ oneProfile }

func (c deleteProfile) Run(ctx context.Context, term terminal, service *client.Client) error {
	if err := service.DeleteSigningProfile(ctx, c.Name); err != nil {
		return err
	}
	return c.confirm(term, "Deleted signing profile", c.Name)
}

func describeProfile(t *table, p client.SigningProfile) {
	t.field("Name", p.Name)
	t.field("Built in", unlessZero(p.BuiltIn))
	t.field("Open to replay", strconv.FormatBool(p.OpenToReplay))
	if p.Profile == nil {
		t.field("Headers", join(p.HeaderNames))
		return
	}
	t.field("Algorithm", p.Algorithm)
	t.field("Content", p.Content)
	t.field("Encoding", p.Encoding)
	t.field("Separator", p.Separator)
	for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
		t.field("Header", name+": "+p.Headers[name])
	}
}
