package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gorilla/mux"
	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

var safetyHeaders = map[string]string{
	"Referrer-Policy":        "same-origin", // with no-referrer, browsers would blank the Origin of our own forms
	"X-Content-Type-Options": "nosniff",
	"Cache-Control":          "no-store",
}

// contentPolicy lets the operator's origins frame the portal, and nobody the console.
func (c *console) contentPolicy(portal bool) string {
	images, ancestors := "'self'", "'none'"
	if logo := c.Brand.Logo.URL; logo != nil {
		images += " https://" + logo.Host
	}
	if portal && len(c.PortalOrigins) > 0 {
		ancestors = strings.Join(c.PortalOrigins, " ")
	}
	return "default-src 'none'; script-src 'self'; style-src 'self'; img-src " + images + "; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors " + ancestors + "; require-trusted-types-for 'script'"
}

const (
	smallForm = 256 << 10
	largeForm = 2 << 20 // an event type; an event gets room for its data on top
)

var (
	crossOrigin  = http.NewCrossOriginProtection()
	errForgery   = problem.Forbidden("this form is out of date, or came from another site; go back, reload the page and try again")
	errBadFields = problem.New(http.StatusBadRequest, "the form or the address cannot be read")
)

// handler is the one way into every route.
func (c *console) handler(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		variables := mux.Vars(request)
		v := &visit{Request: request, w: w, console: c, status: http.StatusOK, Tenant: tenantOf(variables["tenant"]), id: variables["id"], Zone: zoneOf(request)}
		w.Header().Set("Content-Security-Policy", c.contentPolicy(v.InPortal()))
		err := c.admit(v, r.action)
		defer v.turn.End()
		if err == nil {
			err = r.handle(v)
		}
		if err != nil {
			c.refuse(v, r, err)
		}
	})
}

func (c *console) admit(v *visit, action access.Action) (err error) {
	if crossOrigin.Check(v.Request) != nil {
		return errForgery
	}
	if cookie, err := v.Cookie(v.cookieName()); err == nil {
		v.session = access.Session(cookie.Value)
	}
	if action == anyone {
		return v.readFields(smallForm)
	}
	if v.Caller, err = c.identify(v); err != nil {
		return err
	}
	v.Request = v.WithContext(v.Caller.Context(v.Context()))
	if action != signedIn {
		if err := v.authorize(action); err != nil {
			return err
		}
	}
	if action != signedIn || v.Method == http.MethodGet { // signing out is never refused
		if v.turn, err = c.Access.Begin(v.Context(), v.Caller); err != nil {
			return err
		}
	}
	limit := smallForm
	if action == access.Publish || action == access.Administer {
		limit = largeForm + 3*c.MaxEventBytes // a form spells a byte in up to three
	}
	if err := v.readFields(limit); err != nil {
		return err
	}
	if v.Method == http.MethodPost && !v.scripted() && subtle.ConstantTimeCompare([]byte(v.PostForm.Get("form_token")), []byte(v.FormToken())) != 1 {
		return errForgery
	}
	return nil
}

func (v *visit) authorize(action access.Action) error {
	if err := v.Caller.May(action, v.Tenant); err != nil {
		return err
	}
	if _, named := mux.Vars(v.Request)["tenant"]; named {
		if err := input.Tenant.Check("tenant", v.Tenant); err != nil {
			v.Tenant = ""
			return err
		}
	}
	return nil
}

func (v *visit) readFields(limit int) error {
	v.Body = http.MaxBytesReader(v.w, v.Body, int64(limit))
	err := v.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem.TooLarge("the form is too large; send less")
	}
	if err != nil {
		return errBadFields
	}
	for _, values := range v.Form {
		if !utf8.ValidString(strings.Join(values, " ")) {
			return errBadFields
		}
	}
	return nil
}

// outageLog limits how often an outage is logged, since it fails every request in the same way.
var outageLog = rate.Sometimes{Interval: time.Second}

func (c *console) refuse(v *visit, r route, err error) {
	p := problem.From(err)
	if p.Cause != nil && v.Context().Err() == nil {
		outageLog.Do(func() { c.Log.Error("page failed", "route", r.method+" "+r.path, "status", p.Status, "error", err) })
	}
	switch {
	case p.Status == http.StatusUnauthorized:
		err = c.turnAway(v)
	case p.Status == http.StatusForbidden && v.URL.Path == "/": // the start is wherever the key may go
		err = v.goTo(v.Home(), "", nil)
	default:
		v.status, v.mistakes = p.Status, nil
		v.Form.Del("done")
		err = show(v, "error", p)
	}
	if err != nil {
		http.Error(v.w, reword(p.Detail, v.InPortal()), p.Status)
	}
}
