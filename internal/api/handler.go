package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

// A call is one request on its way through a route.
type call struct {
	*http.Request
	w          http.ResponseWriter
	caller     access.Caller
	turn       access.Turn
	tenant, id string
	query      url.Values
	body       []byte // from when it is read until it has been decoded
}

// handler is the one way into every route.
func (a *api) handler(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		c := &call{Request: request, w: w}
		err := a.admit(c, r)
		defer c.turn.End()
		if err == nil {
			err = r.handle(c)
		}
		if err != nil {
			a.refuse(c, r, err)
		}
	})
}

func (a *api) admit(c *call, r route) (err error) {
	if r.action == anyone {
		return nil
	}
	c.tenant, c.id = c.variable("tenant"), c.variable("id")
	if c.caller, err = a.Access.Authenticate(c.Context(), access.DigestOf(bearer(c.Header))); err != nil {
		return err
	}
	if err := c.caller.May(r.action, c.tenant); err != nil {
		return err
	}
	c.Request = c.WithContext(c.caller.Context(c.Context()))
	if c.turn, err = a.Access.Begin(c.Context(), c.caller); err != nil {
		return err
	}
	if c.tenant != "" {
		if err := input.Tenant.Check("tenant", c.tenant); err != nil {
			return err
		}
	}
	return c.readQuery(r.parameters)
}

func (c *call) variable(name string) string {
	value, _ := url.PathUnescape(mux.Vars(c.Request)[name]) // net/http has refused a bad escape
	return value
}

func bearer(header http.Header) string {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// readQuery refuses unknown parameters, since a misspelt filter would otherwise select everything.
func (c *call) readQuery(parameters string) (err error) {
	if c.URL.RawQuery == "" {
		return nil
	}
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return problem.Invalid("the query cannot be read; percent-encode its values")
	}
	known := strings.Fields(parameters)
	for name, values := range c.query {
		switch {
		case len(known) == 0:
			return problem.Invalid("%.60q: unknown parameter; this call takes none", name)
		case !slices.Contains(known, name):
			return problem.Invalid("%.60q: unknown parameter; the parameters are %s", name, strings.Join(known, ", "))
		case len(values) > 1:
			return problem.Invalid("%s: is given twice; give it once", name)
		}
	}
	return nil
}

func noRoute(router *mux.Router, c *call) error {
	allowed := slices.DeleteFunc([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, func(method string) bool {
		probe, match := *c.Request, mux.RouteMatch{}
		probe.Method = method
		return !router.Match(&probe, &match) || match.MatchErr != nil
	})
	if len(allowed) == 0 {
		return problem.NotFound("nothing is at this path; /openapi.yaml lists the calls")
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.New(http.StatusMethodNotAllowed, "this path takes %s", strings.Join(allowed, ", "))
}
