package console

import (
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/access"
)

// A tab leads to a part of the console, or of a tenant's pages.
type tab struct {
	Name, Path string
	Current    bool
}

type place struct {
	name, path string
	action     access.Action
}

var (
	consolePlaces = []place{
		{"Overview", "/", access.Observe},
		{"Tenants", "/tenants", access.Observe},
		{"Event types", "/event-types", access.ReadCatalog},
		{"Publish", "/publish", access.Publish},
		{"Usage", "/usage", access.Observe},
		{"Audit", "/audit", access.Observe},
		{"Keys", "/keys", access.Administer},
		{"API", "/reference", signedIn},
	}
	tenantPlaces = []place{
		{"Subscriptions", "", access.Read},
		{"Deliveries", "/deliveries", access.Read},
		{"Events", "/events", access.Read},
		{"Event types", "/event-types", access.Read},
		{"Verify", "/verify", access.Read},
		{"Usage", "/usage", access.Read},
		{"Audit", "/audit", access.Read},
		{"Contact", "/contact", access.Read},
		{"Portal links", "/links", access.Administer},
	}
)

// MainTabs returns the parts of the console, or of the portal, that the caller may see.
func (v *visit) MainTabs() []tab {
	if v.InPortal() {
		return v.TenantTabs()
	}
	return v.tabs(v.console.Root, consolePlaces)
}

// TenantTabs returns those of the tenant's pages that the caller may see.
func (v *visit) TenantTabs() []tab {
	if v.Tenant == "" {
		return nil
	}
	return v.tabs(v.Base(), tenantPlaces)
}

// tabs marks the one that the page is under, or else the first.
func (v *visit) tabs(base string, places []place) (tabs []tab) {
	for _, p := range places {
		if p.action == signedIn || v.may(p.action) {
			tabs = append(tabs, tab{Name: p.name, Path: base + p.path})
		}
	}
	for i, t := range slices.Backward(tabs) {
		if i == 0 || strings.HasPrefix(v.console.Root+v.URL.EscapedPath()+"/", t.Path+"/") {
			tabs[i].Current = true
			break
		}
	}
	return tabs
}

// Home returns the first page that the caller may see.
func (v *visit) Home() string {
	switch {
	case v.Caller.Role == access.Tenant:
		return v.console.portalPath(v.Caller.Tenant)
	case v.InPortal() && v.Tenant != "": // only there does a browser send its cookie
		return v.Base()
	case v.InPortal():
		return v.console.Root + "/portal"
	case v.Caller.Role == "":
		return v.console.Root + "/"
	}
	return v.MainTabs()[0].Path
}
