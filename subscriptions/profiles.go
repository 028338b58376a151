package subscriptions

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/signing"
)

const mostProfiles = 100 // each node holds them all in memory

// DefaultProfile is the signing profile of a subscription that was stored with none.
const DefaultProfile = "pombo"

// Profiles are the ways to sign a request: those built in, and the operator's own.
type Profiles struct {
	store   *store.Store
	builtin map[string]*signing.Scheme
	stored  sqldb.Fresh[map[string]storedProfile]
}

type storedProfile struct {
	document string
	scheme   *signing.Scheme
}

// NewProfiles returns the profiles of a store. pombo stands in for the built-in one of that name.
func NewProfiles(s *store.Store, pombo *signing.Scheme) *Profiles {
	p := &Profiles{store: s, builtin: map[string]*signing.Scheme{}}
	for _, name := range signing.BuiltinNames() {
		p.builtin[name] = signing.Builtin(name)
	}
	p.builtin[DefaultProfile] = pombo
	return p
}

// Profile is a signing profile as callers see it.
type Profile struct {
	Name             string   `json:"name"`
	BuiltIn          bool     `json:"built_in"`
	OpenToReplay     bool     `json:"open_to_replay"` // it signs no timestamp
	HeaderNames      []string `json:"header_names"`
	*signing.Profile          // nil for a built-in one that no template can describe
}

func (p *Profiles) viewOf(name string, scheme *signing.Scheme) Profile {
	view := Profile{Name: name, BuiltIn: p.builtin[name] != nil, OpenToReplay: scheme.OpenToReplay(), HeaderNames: scheme.HeaderNames()}
	if profile, ok := scheme.Profile(); ok {
		view.Profile = &profile
	}
	return view
}

// Schemes returns the named profiles, ready to sign with.
func (p *Profiles) Schemes(ctx context.Context, names []string) ([]*signing.Scheme, error) {
	schemes := make([]*signing.Scheme, len(names))
	for i, name := range names {
		if schemes[i] = p.builtin[name]; schemes[i] != nil {
			continue
		}
		stored, err := p.read(ctx)
		if schemes[i] = stored[name].scheme; schemes[i] == nil {
			return nil, cmp.Or(err, problem.Invalid("signing: there is no profile %.140q; the profiles are %s", name, strings.Join(p.names(stored), ", ")))
		}
	}
	return schemes, nil
}

func (p *Profiles) names(stored map[string]storedProfile) []string {
	return append(signing.BuiltinNames(), slices.Sorted(maps.Keys(stored))...)
}

func (p *Profiles) read(ctx context.Context) (map[string]storedProfile, error) {
	return p.stored.Get(ctx, func(ctx context.Context, last map[string]storedProfile) (map[string]storedProfile, error) {
		documents, err := p.store.SigningProfiles(ctx)
		if err != nil {
			return nil, err
		}
		return compileProfiles(documents, last)
	})
}

func compileProfiles(documents map[string]string, known map[string]storedProfile) (map[string]storedProfile, error) {
	all := make(map[string]storedProfile, len(documents))
	for name, document := range documents {
		if all[name] = known[name]; known[name].document == document {
			continue
		}
		var profile signing.Profile
		err := json.Unmarshal([]byte(document), &profile)
		scheme, schemeErr := signing.NewScheme(profile)
		if err := cmp.Or(err, schemeErr); err != nil {
			return nil, err
		}
		all[name] = storedProfile{document, scheme}
	}
	return all, nil
}

// All returns every profile, the built-in ones first.
func (p *Profiles) All(ctx context.Context) (all []Profile, err error) {
	stored, err := p.read(ctx)
	for _, name := range p.names(stored) {
		all = append(all, p.viewOf(name, cmp.Or(p.builtin[name], stored[name].scheme)))
	}
	return all, err
}

// Get returns one profile.
func (p *Profiles) Get(ctx context.Context, name string) (Profile, error) {
	stored, err := p.read(ctx)
	if scheme := cmp.Or(p.builtin[name], stored[name].scheme); scheme != nil {
		return p.viewOf(name, scheme), nil
	}
	return Profile{}, cmp.Or(err, errNoProfile(name))
}

func errNoProfile(name string) error {
	return problem.NotFound("there is no signing profile %.140q", name)
}

// Put creates or replaces a profile. Subscriptions that have it sign the new way from then on.
func (p *Profiles) Put(ctx context.Context, name string, profile signing.Profile) (view Profile, created bool, err error) {
	scheme, err := signing.NewScheme(profile)
	if err != nil {
		return view, false, problem.Invalid("%v", err)
	}
	document, err := json.Marshal(profile, json.Deterministic(true))
	for _, header := range scheme.HeaderNames() {
		err = cmp.Or(err, CheckHeaderName("headers", header))
	}
	if err := cmp.Or(input.ID.Check("name", name), p.checkOwn(name), err); err != nil {
		return view, false, err
	}
	defer sqldb.Spread()
	err = p.store.SaveSigningProfile(ctx, name, string(document), func(tx *sqldb.Tx, documents map[string]string, inUse [][]string) error {
		stored, err := compileProfiles(documents, nil)
		action := audit.Action{Name: "signing_profile.created", Subject: name, Changes: audit.Diff(nil, profile)}
		if created = stored[name].scheme == nil; !created {
			before, _ := stored[name].scheme.Profile()
			action.Name, action.Changes = "signing_profile.updated", audit.Diff(before, profile)
		} else if err != nil || len(stored) >= mostProfiles {
			return cmp.Or(err, problem.Invalid("there are %d signing profiles, the limit; delete one", mostProfiles))
		}
		stored[name] = storedProfile{scheme: scheme}
		return cmp.Or(p.checkUses(stored, inUse), audit.Record(ctx, tx, action))
	})
	return p.viewOf(name, scheme), created, err
}

func (p *Profiles) checkUses(stored map[string]storedProfile, inUse [][]string) error {
	for _, names := range inUse {
		var schemes []*signing.Scheme
		for _, name := range names {
			schemes = append(schemes, cmp.Or(p.builtin[name], stored[name].scheme))
		}
		if err := signing.Clash(schemes...); err != nil {
			return problem.Conflict("headers: a subscription signs with %s, which would then clash: %v", strings.Join(names, " and "), err)
		}
	}
	return nil
}

// Delete removes a profile that no subscription has.
func (p *Profiles) Delete(ctx context.Context, name string) error {
	if err := p.checkOwn(name); err != nil {
		return err
	}
	defer sqldb.Spread()
	return p.store.SaveSigningProfile(ctx, name, "", func(tx *sqldb.Tx, documents map[string]string, inUse [][]string) error {
		switch {
		case documents[name] == "":
			return errNoProfile(name)
		case slices.Contains(slices.Concat(inUse...), name):
			return problem.Conflict("signing profile %s is in use; take it out of each subscription's signing first", name)
		}
		return audit.Record(ctx, tx, audit.Action{Name: "signing_profile.deleted", Subject: name})
	})
}

func (p *Profiles) checkOwn(name string) error {
	if p.builtin[name] != nil {
		return problem.Conflict("signing profile %s is built in, and cannot be changed; choose another name", name)
	}
	return nil
}

// own returns those of the names that are not built in.
func (p *Profiles) own(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return p.builtin[name] != nil })
}
