// Package console is pombo's pages: the operator's console, and the portal that
// shows one tenant its part of it. Like the API it is routes over the services,
// under the same access rules.
package console

import (
	"html/template"
	"net/http"
	"strings"

	"github.com/gorilla/mux"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console/brand"
	"github.com/pombo/pombo/internal/problem"
)

// Parts are the pages' dependencies.
type Parts struct {
	api.Services
	SignatureHeader string
	Root            string // the path that every link starts with, such as /hooks
	Brand           brand.Brand
	PortalOrigins   []string // that may frame the portal
}

type console struct {
	Parts
	survey    sharedSurvey
	templates *lru.Cache[templateKey, *template.Template]
}

type route struct {
	method, path string
	action       access.Action
	handle       func(*visit) error
}

// In place of an action: a route that takes no session, and one that takes any.
const (
	anyone   access.Action = "anyone"
	signedIn access.Action = "signed in"
)

// A tenant's pages are served under both: to the operator, and to the tenant.
const (
	tenantsRoot = "/tenants/"
	portalRoot  = "/portal/"
)

func (c *console) routes() []route {
	routes := []route{
		{"GET", "/assets/{id}", anyone, c.serveAsset},
		{"GET", "/sign-in", anyone, c.door},
		{"POST", "/sign-in", anyone, c.signIn},
		{"POST", "/sign-out", signedIn, c.signOut},
		{"GET", "/portal", anyone, c.door},
		{"POST", "/portal", anyone, c.signIn},
		{"POST", portalRoot + "{tenant}/sign-in", anyone, c.signIn},
		{"POST", portalRoot + "{tenant}/sign-out", signedIn, c.signOut},
		{"GET", portalRoot + "{tenant}/confirm", anyone, c.confirmation},
		{"POST", portalRoot + "{tenant}/confirm", anyone, c.confirm},

		{"GET", "/", access.Observe, c.overview},
		{"GET", "/unhealthy", access.Observe, c.unhealthy},
		{"GET", "/tenants", access.Observe, c.tenants},
		{"GET", "/search", access.Observe, c.search},
		{"GET", "/usage", access.Observe, c.usage},
		{"GET", "/audit", access.Observe, c.audit},
		{"GET", "/replay", access.OperateAll, c.replayForm},
		{"POST", "/replay", access.OperateAll, c.startReplay},
		{"POST", "/replay/count", access.OperateAll, c.countReplay},
		{"GET", "/event-types", access.ReadCatalog, c.eventTypes},
		{"GET", "/event-types/edit", access.Administer, c.eventTypeForm},
		{"POST", "/event-types/edit", access.Administer, c.saveEventType},
		{"POST", "/event-types/delete", access.Administer, c.deleteEventType},
		{"GET", "/keys", access.Administer, c.keys},
		{"POST", "/keys", access.Administer, c.createKey},
		{"POST", "/keys/{id}/revoke", access.Administer, c.revokeKey},
		{"GET", "/publish", access.Publish, c.publishForm},
		{"POST", "/publish", access.Publish, c.publish},
		{"GET", "/reference", signedIn, c.reference},
		{"GET", tenantsRoot + "{tenant}/links", access.Administer, c.links},
		{"POST", tenantsRoot + "{tenant}/links", access.Administer, c.createLink},
		{"POST", tenantsRoot + "{tenant}/links/{id}/revoke", access.Administer, c.revokeLink},
	}
	for _, root := range []string{tenantsRoot, portalRoot} {
		routes = append(routes, c.tenantRoutes(root+"{tenant}")...)
	}
	return routes
}

func (c *console) tenantRoutes(tenant string) []route {
	subscription := tenant + "/subscriptions/{id}"
	return []route{
		{"GET", tenant, access.Read, c.subscriptions},
		{"GET", tenant + "/subscribe", access.Manage, c.subscriptionForm},
		{"POST", tenant + "/subscribe", access.Manage, c.saveSubscription},
		{"POST", tenant + "/preview", access.Manage, c.preview},
		{"GET", subscription, access.Read, c.subscription},
		{"GET", subscription + "/edit", access.Manage, c.subscriptionForm},
		{"POST", subscription + "/edit", access.Manage, c.saveSubscription},
		{"POST", subscription + "/secret", access.Manage, c.revealSecret},
		{"POST", subscription + "/rotate", access.Manage, c.rotateSecret},
		{"POST", subscription + "/test", access.Operate, c.sendTest},
		{"POST", subscription + "/pause", access.Operate, c.pause},
		{"POST", subscription + "/resume", access.Operate, c.resume},
		{"POST", subscription + "/delete", access.Manage, c.deleteSubscription},
		{"GET", subscription + "/replay", access.Operate, c.replayForm},
		{"POST", subscription + "/replay", access.Operate, c.startReplay},
		{"POST", subscription + "/replay/count", access.Operate, c.countReplay},
		{"GET", tenant + "/replays", access.Read, c.replays},
		{"GET", tenant + "/replays/{id}", access.Read, c.replayProgress},

		{"GET", tenant + "/deliveries", access.Read, c.deliveries},
		{"GET", tenant + "/deliveries/{id}", access.Read, c.delivery},
		{"GET", tenant + "/deliveries/{id}/body", access.Read, c.downloadBody},
		{"POST", tenant + "/deliveries/{id}/replay", access.Operate, c.replayDelivery},
		{"POST", tenant + "/deliveries/{id}/cancel", access.Operate, c.cancelDelivery},
		{"GET", tenant + "/events", access.Read, c.events},
		{"GET", tenant + "/events/{id}", access.Read, c.event},
		{"GET", tenant + "/events/{id}/data", access.Read, c.downloadData},
		{"GET", tenant + "/event-types", access.Read, c.eventTypes},
		{"GET", tenant + "/verify", access.Read, c.verify},
		{"GET", tenant + "/usage", access.Read, c.usage},
		{"GET", tenant + "/audit", access.Read, c.audit},
		{"GET", tenant + "/contact", access.Read, c.profile},
		{"POST", tenant + "/contact", access.Manage, c.saveProfile},
	}
}

// New returns the pages. A request that is for none of them, and not from a
// browser, goes to otherwise.
func New(parts Parts, otherwise http.Handler) *mux.Router {
	c := &console{Parts: parts}
	c.templates, _ = lru.New[templateKey, *template.Template](cachedTemplates) // fails only on a size below one
	router := mux.NewRouter().SkipClean(true)
	for _, r := range c.routes() {
		router.Path(r.path).Methods(r.method).Handler(c.handler(r))
	}
	noPage := c.handler(route{action: anyone, handle: notFound})
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/v1/") || !strings.Contains(request.Header.Get("Accept"), "text/html") {
			otherwise.ServeHTTP(w, request)
			return
		}
		noPage.ServeHTTP(w, request)
	})
	router.MethodNotAllowedHandler = router.NotFoundHandler
	return router
}

// notFound keeps the tenant of a portal's address, so that its page can lead back there.
func notFound(v *visit) error {
	if rest, ok := strings.CutPrefix(v.URL.Path, portalRoot); ok {
		segment, _, _ := strings.Cut(rest, "/")
		v.Tenant = tenantOf(segment)
	}
	return problem.NotFound("there is no page at this address")
}
