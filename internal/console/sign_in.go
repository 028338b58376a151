package console

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/problem"
)

// Each has a cookie of its own, so that an operator can open a tenant's portal and stay signed in.
func cookieName(portal bool) string {
	if portal {
		return "pombo_portal"
	}
	return "pombo_console"
}

func (c *console) signInForm(v *visit) error { return show(v, "sign-in", struct{}{}) }

func (c *console) signIn(v *visit) (err error) {
	if code := v.Field("link"); code != "" {
		v.session, v.Caller, err = c.Access.SignInWithLink(v.Context(), code)
	} else {
		err = c.startSession(v, "key", "this key is wrong, or has been revoked")
	}
	return c.enter(v, "sign-in", err)
}

func (c *console) portalDoor(v *visit) error { return show(v, "portal", struct{}{}) }

func (c *console) enterPortal(v *visit) error {
	err := c.startSession(v, "token", "this link has expired, or has been revoked")
	if err == nil && v.Caller.Role != access.Tenant {
		v.Caller, err = access.Caller{}, problem.Forbidden("a portal link must hold a tenant's token, not a key")
	}
	return c.enter(v, "portal", err)
}

func (c *console) startSession(v *visit, field, ifUnknown string) (err error) {
	v.session, v.Caller, err = c.Access.SignIn(v.Context(), access.DigestOf(v.Field(field)))
	if problem.Is(err, http.StatusUnauthorized) {
		return problem.New(http.StatusUnauthorized, "%s", ifUnknown)
	}
	return err
}

// ownPage matches paths of this site only: to a browser, // and /\ start another host.
var ownPage = regexp.MustCompile(`^/[a-z?][^\\\s]*$`)

// enter gives the browser its new session, or shows the door again.
func (c *console) enter(v *visit, door string, err error) error {
	if v.refused(err) {
		return show(v, door, struct{}{})
	}
	if err != nil {
		return err
	}
	c.setCookie(v, int(access.SessionLife.Seconds()))
	if next := v.Field("next"); ownPage.MatchString(next) && v.Caller.Role != access.Tenant {
		return v.goTo(next, "", nil)
	}
	return v.goTo(v.Home(), "", nil)
}

func (c *console) signOut(v *visit) error {
	if err := c.Access.SignOut(v.Context(), v.session); err != nil {
		return err
	}
	v.session = ""
	c.setCookie(v, -1)
	if v.InPortal() {
		return v.goTo("/portal", "signed-out", nil)
	}
	return v.goTo("/sign-in", "signed-out", nil)
}

func (c *console) setCookie(v *visit, maxAge int) {
	isTenant := v.Caller.Role == access.Tenant
	cookie := &http.Cookie{
		Name: cookieName(isTenant), Value: string(v.session), Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(cmp.Or(v.Header.Get("Origin"), c.PublicURL), "https:"), // as the browser sees us, through any proxy
	}
	if isTenant {
		cookie.Path = v.Home() // so that several tenants' portals can be open at once
	}
	http.SetCookie(v.w, cookie)
}
