package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

// A visit is one request on its way through a route. Templates use its exported parts.
type visit struct {
	*http.Request
	Caller  access.Caller
	Tenant  string // whose pages these are, if anyone's
	Refusal string // why the form that is shown again was refused

	w       http.ResponseWriter
	session access.Session
	turn    access.Turn
	id      string
	status  int
	address string // the page's own, if a form was posted to another
}

// Browsers resolve the tenants "." and ".." as they do directories, escaped or not.
const dotGuard = "~"

func tenantPath(root, tenant string) string {
	if strings.Trim(tenant, ".") == "" {
		return root + dotGuard + tenant
	}
	return root + url.PathEscape(tenant)
}

func tenantOf(segment string) string { return strings.TrimPrefix(segment, dotGuard) }

// InPortal reports whether the page is the portal's rather than the console's.
func (v *visit) InPortal() bool { return strings.HasPrefix(v.URL.Path+"/", portalRoot) }

// Base returns the path of the tenant's pages.
func (v *visit) Base() string {
	if v.InPortal() {
		return tenantPath(portalRoot, v.Tenant)
	}
	return tenantPath(tenantsRoot, v.Tenant)
}

// pathTo returns the path of one of the tenant's things, such as a delivery.
func (v *visit) pathTo(kind, id string) string {
	return v.Base() + "/" + kind + "/" + url.PathEscape(id)
}

// Address returns where a browser gets this page afresh.
func (v *visit) Address() string { return cmp.Or(v.address, v.With("done", "")) }

// With returns the page's address with one parameter set, or removed if value is empty.
func (v *visit) With(name, value string) string {
	query := v.URL.Query()
	query.Del("done")
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return (&url.URL{Path: v.URL.Path, RawQuery: query.Encode()}).String()
}

// Field returns what the form or the query gave for a name.
func (v *visit) Field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.Form.Get(name), "\r\n", "\n")) // browsers send every line break as CRLF
}

// FormToken returns what every form that changes something must carry.
func (v *visit) FormToken() string { return v.session.FormToken() }

func (v *visit) may(action access.Action) bool { return v.Caller.May(action, v.Tenant) == nil }

// MayManage reports whether to offer changes to the tenant's subscriptions and deliveries.
func (v *visit) MayManage() bool { return v.may(access.Manage) }

// MayAdminister reports whether to offer changes to keys, links and event types.
func (v *visit) MayAdminister() bool { return v.may(access.Administer) }

// MayPublish reports whether to offer publishing.
func (v *visit) MayPublish() bool { return v.may(access.Publish) }

// MayRead reports whether to offer a tenant's pages.
func (v *visit) MayRead() bool { return v.may(access.Read) }

func (v *visit) paging() input.Paging { return input.Paging{Cursor: v.Field("cursor")} }

// refused reports whether err is the visitor's to mend. If so, the page that is
// shown next says it.
func (v *visit) refused(err error) bool {
	if err == nil || problem.From(err).Cause != nil {
		return false
	}
	v.status, v.Refusal = problem.From(err).Status, problem.From(err).Detail
	return true
}

// goTo ends a change that succeeded on another page, so that a reload does not repeat it.
func (v *visit) goTo(path string, done notice, err error) error {
	if err != nil {
		return err
	}
	if done != "" {
		path += "?done=" + string(done)
	}
	http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	return nil
}

// A notice names what was just done. Only its name is in the address, so that a
// link cannot put words on a page.
type notice string

var notices = map[notice]string{
	"subscribed":   "The subscription is ready. Give your endpoint its signing secret, then send a test.",
	"saved":        "Saved. The change holds from now on.",
	"paused":       "Paused. Deliveries wait until you resume.",
	"resumed":      "Resumed. Waiting deliveries are on their way.",
	"unsubscribed": "The subscription is deleted. Its past deliveries stay.",
	"replayed":     "The delivery is queued to be sent again.",
	"canceled":     "The delivery is canceled.",
	"deleted":      "The event type is deleted.",
	"revoked":      "Revoked. Whoever was signed in with it is signed out.",
	"published":    "The event is published.",
	"repeated":     "This event had been published before, so nothing more is sent.",
	"signed-out":   "You are signed out.",
}

// Notice returns what to say of the change that led here.
func (v *visit) Notice() string { return notices[notice(v.Field("done"))] }
