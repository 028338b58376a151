package console

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/subscriptions"
)

type subscriptionForm struct {
	Existing *subscriptions.View // nil for a new one
	Sections []formSection
	Events   []option // to preview
}

type formSection struct {
	Name, Title string
	Open        bool
	Present     string // the credentials that are set, in words
	Replaced    bool
	Fields      []formField
}

// A formField is a setting with what the form holds for it.
type formField struct {
	setting
	Page    *visit
	Choices []tick
	Others  string // the wanted event types that are not among the choices
}

type tick struct {
	option
	Hint   string
	Chosen bool
}

// existing returns the subscription that the path names, or nil if it names none.
func (c *console) existing(v *visit) (*subscriptions.Subscription, error) {
	if v.id == "" {
		return nil, nil
	}
	return c.Subscriptions.Get(v.Context(), v.Tenant, v.id)
}

func (c *console) subscriptionForm(v *visit) error {
	sub, err := c.existing(v)
	if err != nil {
		return err
	}
	var form subscriptionForm
	shown := subscriptions.View{Settings: c.Subscriptions.NewSettings()}
	if sub != nil {
		if shown, err = c.Subscriptions.Show(v.Context(), sub); err != nil {
			return err
		}
		// A setting that uses the operator's default is shown empty, so that saving the form does not fix its value.
		form.Existing, shown.Timeout, shown.RetrySchedule = &shown, sub.Timeout, sub.RetrySchedule
	}
	stored, err := valuesOf(shown)
	if err != nil {
		return err
	}
	if form.Events, err = c.recentEvents(v); err != nil {
		return err
	}
	v.fillForm(stored, shown.ETag)
	for _, s := range sections {
		section := formSection{Name: s.Name, Title: s.Title, Present: credentialsOf(shown)[s.Name], Replaced: v.Field(s.Name+"_action") == "replace"}
		for _, setting := range s.Settings {
			if setting.Name == "secret" && sub != nil { // it is rotated, not edited
				continue
			}
			field, err := c.fieldOf(v, setting)
			if err != nil {
				return err
			}
			section.Open = section.Open || v.edited(setting.Name)
			section.Fields = append(section.Fields, field)
		}
		form.Sections = append(form.Sections, section)
	}
	return show(v, "subscription-form", form)
}

// credentialsOf says what is set in each section that holds credentials, which are never shown.
func credentialsOf(view subscriptions.View) map[string]string {
	var auth string
	var tls []string
	if view.Auth != nil {
		auth = map[string]string{"basic": "the user name and password", "oauth2": "the OAuth2 credentials for " + view.Auth.TokenURL}[view.Auth.Type]
	}
	if view.TLS != nil && view.TLS.CertificateEnds != nil {
		tls = append(tls, "the client certificate")
	}
	if view.TLS != nil && view.TLS.HasCA {
		tls = append(tls, "the certificate authority")
	}
	if view.TLS != nil && view.TLS.Legacy {
		tls = append(tls, "older ciphers")
	}
	return map[string]string{"headers": spell(view.HeaderNames), "auth": auth, "tls": strings.Join(tls, " and ")}
}

func (c *console) fieldOf(v *visit, s setting) (formField, error) {
	field := formField{setting: s, Page: v}
	if s.Control == choices {
		profiles, err := c.Subscriptions.Profiles.All(v.Context())
		for _, p := range profiles {
			hint := spell(p.HeaderNames)
			if p.OpenToReplay {
				hint += ". It signs no time, so a captured request can be sent again."
			}
			field.Choices = append(field.Choices, tick{option{p.Name, profileLabel(p.Name)}, hint, slices.Contains(v.Form[s.Name], p.Name)})
		}
		return field, err
	}
	if s.Control != types {
		return field, nil
	}
	catalogue, err := c.Catalog.All(v.Context())
	wanted, _ := listOf(asText)(spell(v.Form[s.Name])) // any text will do
	for _, t := range catalogue {
		field.Choices = append(field.Choices, tick{option{t.Name, t.Name}, t.Description, slices.Contains(wanted, t.Name)})
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == t.Name })
	}
	field.Others = spell(wanted)
	return field, err
}

func (c *console) saveSubscription(v *visit) error {
	sub, err := c.existing(v)
	if err != nil {
		return err
	}
	draft, err := c.readDraft(v, sub)
	done := notice("saved")
	switch {
	case err != nil:
	case sub == nil:
		sub, _, err = c.Subscriptions.Create(v.Context(), v.Tenant, draft)
		done = "subscribed"
	default:
		draft.IfMatch = v.Field("version")
		sub, err = c.Subscriptions.Update(v.Context(), v.Tenant, v.id, draft.Change)
	}
	if v.refused(err) {
		return c.subscriptionForm(v)
	}
	if err != nil {
		return err
	}
	return v.goTo(v.pathTo("subscriptions", sub.ID), done, nil)
}

// standInURL lets the other settings of a new subscription be checked while its own URL is wrong. Nothing is sent to it.
const standInURL = "https://example.com/"

// readDraft returns what the form changes, or all of its mistakes.
func (c *console) readDraft(v *visit, existing *subscriptions.Subscription) (subscriptions.Draft, error) {
	f := &fields{visit: v}
	changes := f.edit()
	if existing == nil {
		changes["url"] = v.Field("url")
	}
	mistakes := maps.Clone(changes).mistakesIn(func(draft subscriptions.Draft) error {
		if existing == nil && !draft.URL.Given {
			draft.URL = input.Given(standInURL)
		}
		return c.Subscriptions.CheckEdit(v.Context(), v.Tenant, existing, draft)
	})
	if err := errors.Join(f.err, mistakes); err != nil {
		if existing != nil && cmp.Or(v.Field("version"), existing.ETag()) != existing.ETag() {
			err = errors.Join(err, errChangedMeanwhile)
		}
		return subscriptions.Draft{}, err
	}
	return changes.draft()
}
