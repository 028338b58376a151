package console

import (
	"cmp"
	"slices"

	"github.com/pombo/pombo/internal/console/snippets"
	"github.com/pombo/pombo/subscriptions"
)

// profileLabel is what the pages call a signing profile.
func profileLabel(name string) string {
	return cmp.Or(map[string]string{subscriptions.DefaultProfile: "standard"}[name], name)
}

// verifyPage is for one subscription, since the steps depend on its profiles and its body.
type verifyPage struct {
	Names  map[string]string // of the subscriptions to choose from
	Chosen string
	Guides []profileGuide
}

// A profileGuide has no steps for a profile of the operator's own, which describes itself.
type profileGuide struct {
	subscriptions.Profile
	snippets.Guide
}

func (c *console) verify(v *visit) error {
	set, err := c.Subscriptions.Reload(v.Context(), v.Tenant)
	if err != nil {
		return err
	}
	p, shown := verifyPage{Names: namesIn(set)}, c.Subscriptions.NewSettings()
	for i, sub := range set.All {
		if i == 0 || sub.ID == v.Field("subscription_id") {
			p.Chosen, shown = sub.ID, sub.Settings
		}
	}
	for _, name := range shown.Signing {
		profile, err := c.Subscriptions.Profiles.Get(v.Context(), name)
		if err != nil {
			return err
		}
		envelope := shown.Body == subscriptions.Envelope && shown.Transform == ""
		guide, _ := snippets.For(name, envelope, c.SignatureHeader)
		guide.Libraries = slices.Concat(guide.Libraries, packageCalls(name, envelope))
		p.Guides = append(p.Guides, profileGuide{profile, guide})
	}
	return show(v, "verify", p)
}
