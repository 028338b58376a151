package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/tenants"
)

// TenantName returns what to call the tenant whose pages these are. A customer is not shown the operator's id for it.
func (v *visit) TenantName() string {
	if v.Tenant == "" || !v.MayRead() {
		return ""
	}
	profile, _ := v.console.Tenants.Get(v.Context(), v.Tenant) // the page that reports an outage has a header too
	return profile.Name
}

type profilePage struct {
	tenants.Profile
	SendsMail bool
}

func profileValues(p tenants.Profile) (values url.Values, version string) {
	addresses := slices.Sorted(slices.Values(slices.Concat(p.Emails, p.Unconfirmed)))
	return url.Values{"name": {p.Name}, "emails": {strings.Join(addresses, "\n")}}, digestOf(append(addresses, p.Name))
}

func (c *console) profile(v *visit) error {
	profile, err := c.Tenants.Get(v.Context(), v.Tenant)
	if err != nil {
		return err
	}
	v.fillForm(profileValues(profile))
	return show(v, "profile", profilePage{profile, c.Tenants.AskToConfirm != nil})
}

func (c *console) saveProfile(v *visit) error {
	profile, err := c.Tenants.Get(v.Context(), v.Tenant)
	if err != nil {
		return err
	}
	var change tenants.Change
	if v.MayAdminister() && v.edited("name") {
		change.Name = input.Given(v.Field("name"))
	}
	if v.edited("emails") {
		change.Emails = input.Given(strings.FieldsFunc(v.Field("emails"), func(r rune) bool { return strings.ContainsRune("\n,;", r) }))
	}
	if _, version := profileValues(profile); cmp.Or(v.Field("version"), version) != version {
		err = errChangedMeanwhile
	} else {
		_, err = c.Tenants.Put(v.Context(), v.Tenant, change)
	}
	if v.refused(err) {
		return c.profile(v)
	}
	return v.goTo(v.Base()+"/contact", "saved", err)
}

// confirmation asks for a click, since a mail scanner opens every link.
func (c *console) confirmation(v *visit) error { return show(v, "confirm", "") }

func (c *console) confirm(v *visit) error {
	if err := input.Tenant.Check("tenant", v.Tenant); err != nil {
		return errBadFields
	}
	address, err := c.Tenants.Confirm(v.Context(), v.Tenant, v.Field("code"))
	if err != nil && !v.refused(err) {
		return err
	}
	return show(v, "confirm", address)
}
