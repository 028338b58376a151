// Package tenants keeps what each tenant is called, and where its mail goes.
package tenants

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	nameBytes     = 200
	metadataBytes = 4 << 10
	mostEmails    = 10
	// ConfirmationLife is how long the link that confirms an address works.
	ConfirmationLife = 7 * 24 * time.Hour
)

// Tenants is safe for concurrent use.
type Tenants struct {
	Store *store.Store
	// AskToConfirm queues the mail with an address's code, in the transaction that adds the address. It is nil without mail.
	AskToConfirm func(tx *sqldb.Tx, tenant *webhook.Tenant, email webhook.UnconfirmedEmail) error
	// EmailsChanged is called in the transaction that adds, confirms or removes an address. It is nil without mail.
	EmailsChanged func(tx *sqldb.Tx, tenant webhook.TenantID, profile webhook.Profile)
}

// Profile is a tenant's profile as callers see it.
type Profile struct {
	Name        string            `json:"name"`
	Emails      []string          `json:"emails"`
	Unconfirmed []string          `json:"unconfirmed_emails"`
	Metadata    map[string]string `json:"metadata"`
}

// ViewOf leaves out the metadata for a tenant's token, since that is the operator's own.
func ViewOf(ctx context.Context, p webhook.Profile) Profile {
	view := Profile{Name: p.Name, Emails: slices.Clone(p.Emails)}
	for _, email := range p.Unconfirmed {
		view.Unconfirmed = append(view.Unconfirmed, email.Address)
	}
	if !actor.Of(ctx).IsTenant() {
		view.Metadata = p.Metadata
	}
	return view
}

// Change is an edit to a profile. Fields that are not given stay as they are.
type Change struct {
	Name     input.Optional[string]        `json:"name"`
	Emails   input.Optional[[]string]      `json:"emails"`
	Metadata input.Optional[input.Strings] `json:"metadata"`
}

func (c *Change) check(byToken bool) error {
	c.Name.Value = strings.TrimSpace(c.Name.Value)
	switch {
	case byToken && (c.Name.Given || c.Metadata.Given):
		return problem.Forbidden("a tenant token may change only emails; name and metadata take an admin key")
	case len(c.Name.Value) > nameBytes || strings.ContainsFunc(c.Name.Value, unicode.IsControl):
		return problem.Invalid("name: must be one line of %d bytes at most", nameBytes)
	case len(fmt.Sprint(c.Metadata.Value)) > metadataBytes:
		return problem.Invalid("metadata: may have %d bytes at most", metadataBytes)
	case len(c.Emails.Value) > mostEmails:
		return problem.Invalid("emails: may have %d addresses at most", mostEmails)
	}
	var addresses []string
	for i, given := range c.Emails.Value {
		parsed, err := mail.ParseAddress(given)
		if err == nil {
			_, err = mail.ParseAddress(parsed.Address) // it is kept without the quotes that it may have needed
		}
		if err != nil || len(parsed.Address) > 254 || strings.ContainsAny(parsed.Address, " \t\"<>,;") {
			return problem.Invalid("emails[%d]: %.60q is not an e-mail address", i, given)
		}
		if !slices.ContainsFunc(addresses, func(a string) bool { return strings.EqualFold(a, parsed.Address) }) {
			addresses = append(addresses, parsed.Address)
		}
	}
	c.Emails.Value = addresses
	return nil
}

// Get returns a tenant's profile.
func (t *Tenants) Get(ctx context.Context, name string) (Profile, error) {
	tenant, err := t.Store.Tenant(ctx, name)
	if err != nil {
		return Profile{}, err
	}
	profile, err := t.Store.Profile(ctx, tenant.ID)
	return ViewOf(ctx, profile), err
}

// Put changes a tenant's profile, and creates the tenant if need be.
func (t *Tenants) Put(ctx context.Context, name string, change Change) (Profile, error) {
	byToken := actor.Of(ctx).IsTenant()
	if err := change.check(byToken); err != nil {
		return Profile{}, err
	}
	if err := t.Store.CreateTenant(ctx, name); err != nil {
		return Profile{}, err
	}
	view, err := t.edit(ctx, name, "tenant.updated", func(tx *sqldb.Tx, tenant *webhook.Tenant, p *webhook.Profile) error {
		if change.Name.ApplyTo(&p.Name); change.Metadata.Given {
			p.Metadata = change.Metadata.Value
		}
		if !change.Emails.Given {
			return nil
		}
		return t.setEmails(tx, tenant, p, change.Emails.Value, byToken)
	})
	if errors.Is(err, store.ErrNotFound) {
		err = problem.NotFound("there is no tenant %.140q", name)
	}
	return view, err
}

// setEmails holds back an address that a token adds until its owner confirms it, so that a tenant cannot send mail to strangers.
func (t *Tenants) setEmails(tx *sqldb.Tx, tenant *webhook.Tenant, p *webhook.Profile, addresses []string, byToken bool) (err error) {
	before, now := *p, t.Store.Now()
	p.Emails, p.Unconfirmed = nil, nil
	for _, address := range addresses {
		asked := slices.IndexFunc(before.Unconfirmed, func(e webhook.UnconfirmedEmail) bool {
			return strings.EqualFold(e.Address, address) && now.Sub(e.Added) < ConfirmationLife
		})
		confirmed := slices.IndexFunc(before.Emails, func(known string) bool { return strings.EqualFold(known, address) })
		switch {
		case !byToken:
			p.Emails = append(p.Emails, address)
		case confirmed >= 0:
			p.Emails = append(p.Emails, before.Emails[confirmed])
		case asked >= 0:
			p.Unconfirmed = append(p.Unconfirmed, before.Unconfirmed[asked])
		case t.AskToConfirm == nil:
			return problem.Conflict("emails: this service sends no mail, so a new address cannot be confirmed")
		default:
			email := webhook.UnconfirmedEmail{Address: address, Code: strings.ToLower(rand.Text()), Added: now}
			p.Unconfirmed, err = append(p.Unconfirmed, email), cmp.Or(err, t.AskToConfirm(tx, tenant, email))
		}
	}
	return err
}

var errSpentCode = problem.NotFound("this link has been used or has expired; add the address again for a new one")

// Confirm lets mail go to the address that a code was sent to, and returns that address.
func (t *Tenants) Confirm(ctx context.Context, name, code string) (address string, err error) {
	_, err = t.edit(actor.With(ctx, actor.Actor{Role: "recipient"}), name, "tenant.email_confirmed", func(_ *sqldb.Tx, _ *webhook.Tenant, p *webhook.Profile) error {
		i := slices.IndexFunc(p.Unconfirmed, func(e webhook.UnconfirmedEmail) bool {
			return subtle.ConstantTimeCompare([]byte(e.Code), []byte(code)) == 1 && t.Store.Now().Sub(e.Added) < ConfirmationLife
		})
		if i < 0 {
			return errSpentCode
		}
		address = p.Unconfirmed[i].Address
		p.Emails, p.Unconfirmed = append(p.Emails, address), slices.Delete(p.Unconfirmed, i, i+1)
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		err = errSpentCode // a stranger does not learn which tenants exist
	}
	return address, err
}

func (t *Tenants) edit(ctx context.Context, name, action string, change func(*sqldb.Tx, *webhook.Tenant, *webhook.Profile) error) (view Profile, err error) {
	tenant, err := t.Store.Tenant(ctx, name)
	if err != nil {
		return view, err
	}
	err = t.Store.EditProfile(ctx, tenant.ID, func(tx *sqldb.Tx, p *webhook.Profile) (audit.Action, error) {
		before := ViewOf(ctx, *p)
		err := change(tx, tenant, p)
		view = ViewOf(ctx, *p)
		if t.EmailsChanged != nil && (!slices.Equal(before.Emails, view.Emails) || !slices.Equal(before.Unconfirmed, view.Unconfirmed)) {
			t.EmailsChanged(tx, tenant.ID, *p)
		}
		changes := audit.Diff(before, view)
		if _, changed := changes["metadata"]; changed {
			changes["metadata"] = audit.Change{} // the tenant's token reads the trail
		}
		return audit.Action{Name: action, Subject: name, Changes: changes}, err
	})
	return view, err
}
