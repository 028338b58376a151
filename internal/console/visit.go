package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
)

// A visit is one request on its way through a route. Templates use its exported parts.
type visit struct {
	*http.Request
	Caller access.Caller
	Tenant string         // whose pages these are, if anyone's
	Zone   *time.Location // the reader's

	console  *console
	w        http.ResponseWriter
	session  access.Session
	turn     access.Turn
	id       string
	status   int
	address  string // the page's own, if a form was posted to another
	state    string // of the page's subject, which decides whether a notice still holds
	mistakes []*mistake
}

// dotGuard goes before the tenant ids "." and ".." in a path, since browsers resolve those as
// directories even when they are escaped. No id contains this character.
const dotGuard = "!"

func segmentOf(tenant string) string {
	if strings.Trim(tenant, ".") == "" {
		return dotGuard + tenant
	}
	return url.PathEscape(tenant)
}

func tenantOf(segment string) string { return strings.TrimPrefix(segment, dotGuard) }

// tenantPath returns the path of a tenant's pages in the console.
func (c *console) tenantPath(tenant string) string { return c.Root + tenantsRoot + segmentOf(tenant) }

// portalPath returns the path of a tenant's pages in the portal.
func (c *console) portalPath(tenant string) string { return c.Root + portalRoot + segmentOf(tenant) }

// InPortal reports whether the page is the portal's rather than the console's.
func (v *visit) InPortal() bool { return strings.HasPrefix(v.URL.Path+"/", portalRoot) }

// Base returns the path of the tenant's pages.
func (v *visit) Base() string {
	if v.InPortal() {
		return v.console.portalPath(v.Tenant)
	}
	return v.console.tenantPath(v.Tenant)
}

// pathTo returns the path of one of the tenant's things, such as a delivery.
func (v *visit) pathTo(kind, id string) string {
	return v.Base() + "/" + kind + "/" + url.PathEscape(id)
}

// Address returns where a browser gets this page afresh.
func (v *visit) Address() string {
	return withParameter(cmp.Or(v.address, v.console.Root+v.URL.RequestURI()), "done", "")
}

// With returns the page's address with one parameter set, or removed if value is empty.
func (v *visit) With(name, value string) string { return withParameter(v.Address(), name, value) }

func withParameter(address, name, value string) string {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery) // what cannot be read is left out
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// ListAddress returns the address of one of the tenant's lists, with the filters under which the reader left it.
func (v *visit) ListAddress(kind string) string {
	return withParameter(v.Base()+"/"+kind+"?"+v.Field("list"), "done", "")
}

// Field returns what the form or the query gave for a name.
func (v *visit) Field(name string) string { return cleanField(v.Form.Get(name)) }

// FormToken returns what a form that changes something carries, for browsers that run no script.
func (v *visit) FormToken() string { return v.session.FormToken() }

// scripted reports whether the pages' own script made the request. No other site can
// make a browser send that header, since the pages allow no CORS.
func (v *visit) scripted() bool { return v.Header.Get(zoneHeader) != "" }

func (v *visit) may(action access.Action) bool { return v.Caller.May(action, v.Tenant) == nil }

// MayManage reports whether to offer changes to the tenant's subscriptions.
func (v *visit) MayManage() bool { return v.may(access.Manage) }

// MayOperate reports whether to offer replaying, canceling, testing, pausing and resuming.
func (v *visit) MayOperate() bool { return v.may(access.Operate) }

// MayObserve reports whether to offer what spans all tenants.
func (v *visit) MayObserve() bool { return v.may(access.Observe) }

// MayAdminister reports whether to offer changes to keys, links and event types.
func (v *visit) MayAdminister() bool { return v.may(access.Administer) }

// MayPublish reports whether to offer publishing.
func (v *visit) MayPublish() bool { return v.may(access.Publish) }

// MayRead reports whether to offer a tenant's pages.
func (v *visit) MayRead() bool { return v.may(access.Read) }

func (v *visit) paging() input.Paging { return input.Paging{Cursor: v.Field("cursor")} }

// goTo ends a change that succeeded on another page, so that a reload does not repeat it.
func (v *visit) goTo(address string, done notice, err error) error {
	if err == nil {
		http.Redirect(v.w, v.Request, withParameter(address, "done", string(done)), http.StatusSeeOther)
	}
	return err
}
