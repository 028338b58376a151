// Package api is pombo's REST interface: routes over the services, and no logic of its own.
package api

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/gorilla/mux"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/internal/tenants"
	"github.com/pombo/pombo/subscriptions"
)

// Services are the dependencies of the API and the console.
type Services struct {
	Access        *access.Access
	Catalog       *catalog.Catalog
	Delivery      *delivery.Service
	History       *history.History
	Subscriptions *subscriptions.Registry
	Tenants       *tenants.Tenants
	Store         *store.Store
	Metrics       *telemetry.Metrics
	Tracer        *telemetry.Tracer
	Log           *slog.Logger
	PublicURL     string
	MaxEventBytes int
}

type api struct {
	Services
	uploads *uploads
	probe   sqldb.Fresh[struct{}]
}

type route struct {
	method, path string
	action       access.Action
	handle       func(*call) error
	parameters   string // those that its query may have
}

// anyone marks a route that takes no key.
const anyone access.Action = "anyone"

const (
	tenant = "/v1/tenants/{tenant}"
	paged  = " cursor limit"
	period = " since until"
)

// mux tries routes in order, so publishing comes first.
func (a *api) routes() []route {
	return []route{
		{"POST", tenant + "/events", access.Publish, a.publish, ""},
		{"POST", tenant + "/events/batch", access.Publish, a.publishBatch, ""},
		{"POST", "/v1/events", access.Publish, a.publishAcross, ""},
		{"GET", "/v1/events", access.Observe, a.searchEvents, "id tag status" + paged},
		{"GET", tenant + "/events", access.Read, a.listEvents, "type tag" + period + paged},
		{"GET", tenant + "/events/{id}", access.Read, a.getEvent, ""},
		{"DELETE", tenant + "/events/{id}", access.Administer, a.eraseEvent, ""},
		{"GET", tenant + "/feed", access.Read, a.feed, "type subscription_id wait" + paged},

		{"POST", tenant + "/subscriptions", access.Manage, a.createSubscription, "dry_run"},
		{"GET", tenant + "/subscriptions", access.Read, a.listSubscriptions, paged},
		{"GET", tenant + "/subscriptions/{id}", access.Read, a.getSubscription, ""},
		{"PATCH", tenant + "/subscriptions/{id}", access.Manage, a.updateSubscription, ""},
		{"DELETE", tenant + "/subscriptions/{id}", access.Manage, a.deleteSubscription, ""},
		{"GET", tenant + "/subscriptions/{id}/secret", access.Manage, a.getSecret, ""},
		{"POST", tenant + "/subscriptions/{id}/secret/rotate", access.Manage, a.rotateSecret, ""},
		{"POST", tenant + "/subscriptions/{id}/pause", access.Operate, a.pause, ""},
		{"POST", tenant + "/subscriptions/{id}/resume", access.Operate, a.resume, ""},
		{"POST", tenant + "/subscriptions/{id}/test", access.Operate, a.test, ""},
		{"POST", tenant + "/subscriptions/{id}/replay", access.Operate, a.replayRange, ""},
		{"POST", tenant + "/subscriptions/{id}/preview", access.Manage, a.preview, ""},
		{"POST", "/v1/replays", access.OperateAll, a.replayAll, ""},
		{"GET", tenant + "/replays", access.Read, a.listReplays, paged},
		{"GET", tenant + "/replays/{id}", access.Read, a.getReplay, ""},

		{"GET", "/v1/deliveries", access.Observe, a.searchDeliveries, "id tag status" + paged},
		{"GET", tenant + "/deliveries", access.Read, a.listDeliveries, "status subscription_id event_id event_type tag ordering_key" + period + paged},
		{"GET", tenant + "/deliveries/{id}", access.Read, a.getDelivery, ""},
		{"POST", tenant + "/deliveries/{id}/replay", access.Operate, a.replayDelivery, ""},
		{"POST", tenant + "/deliveries/{id}/cancel", access.Operate, a.cancelDelivery, ""},

		{"POST", tenant + "/tokens", access.MakeTokens, a.createToken, ""},
		{"GET", tenant + "/tokens", access.Administer, a.listTokens, paged},
		{"DELETE", tenant + "/tokens/{id}", access.Administer, a.revokeToken, ""},
		{"POST", "/v1/keys", access.Administer, a.createKey, ""},
		{"GET", "/v1/keys", access.Administer, a.listKeys, paged},
		{"DELETE", "/v1/keys/{id}", access.Administer, a.revokeKey, ""},

		{"GET", "/v1/tenants", access.Observe, a.listTenants, "search" + paged},
		{"GET", tenant, access.Observe, a.getTenant, ""},
		{"DELETE", tenant, access.Administer, a.eraseTenant, ""},
		{"PUT", tenant, access.Manage, a.putTenant, ""},
		{"GET", tenant + "/usage", access.Read, a.usage, period + paged},
		{"GET", "/v1/usage", access.Observe, a.usage, period + paged},
		{"GET", tenant + "/audit", access.Read, a.audit, paged},
		{"GET", "/v1/audit", access.Observe, a.audit, paged},

		{"GET", "/v1/signing-profiles", access.ReadCatalog, a.listProfiles, ""},
		{"GET", "/v1/signing-profiles/{name}", access.ReadCatalog, a.getProfile, ""},
		{"PUT", "/v1/signing-profiles/{name}", access.Administer, a.putProfile, ""},
		{"DELETE", "/v1/signing-profiles/{name}", access.Administer, a.deleteProfile, ""},

		{"GET", "/v1/event-types", access.ReadCatalog, a.listEventTypes, paged},
		{"GET", "/v1/event-types/{name:.+}", access.ReadCatalog, a.getEventType, ""},
		{"PUT", "/v1/event-types/{name:.+}", access.Administer, a.putEventType, ""},
		{"DELETE", "/v1/event-types/{name:.+}", access.Administer, a.deleteEventType, ""},

		{"GET", "/healthz", anyone, a.healthy, ""},
		{"GET", "/readyz", anyone, a.ready, ""},
		{"GET", "/openapi.yaml", anyone, a.openAPI, ""},
		{"GET", "/metrics", access.Observe, a.metrics, ""},
	}
}

// methods adds HEAD where no key is needed, since uptime checks often use it.
func (r route) methods() []string {
	if r.action == anyone {
		return []string{r.method, http.MethodHead}
	}
	return []string{r.method}
}

// NewRouter returns the whole API.
func NewRouter(services Services) *mux.Router {
	return newRouter(services, func(route) bool { return true })
}

// NewWorkerRouter returns what a node that only delivers serves: health and metrics.
func NewWorkerRouter(services Services) *mux.Router {
	return newRouter(services, func(r route) bool { return !strings.HasPrefix(r.path, "/v1/") })
}

func newRouter(services Services, serves func(route) bool) *mux.Router {
	a := &api{Services: services, uploads: newUploads()}
	router := mux.NewRouter().SkipClean(true).UseEncodedPath() // cleaning would answer a POST with a redirect
	for _, r := range a.routes() {
		if serves(r) {
			router.Path(r.path).Methods(r.methods()...).Handler(a.handler(r))
		}
	}
	router.NotFoundHandler = a.handler(route{action: anyone, handle: func(c *call) error { return noRoute(router, c) }})
	router.MethodNotAllowedHandler = router.NotFoundHandler
	return router
}
