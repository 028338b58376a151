package console

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/problem"
)

// cookieName differs between the console and the portal, so that an
// operator can open a tenant's portal and stay signed in.
func (v *visit) cookieName() string {
	if v.InPortal() {
		return "pombo_portal"
	}
	return "pombo_console"
}

// frameToken returns the token that a framed portal sends with each request, since it may get no cookies.
func (v *visit) frameToken() string {
	if token, ok := strings.CutPrefix(v.Header.Get("Authorization"), "Bearer "); ok && v.InPortal() && v.scripted() {
		return token
	}
	return ""
}

var errKeyInPortal = problem.Forbidden("this is not a link to the portal")

// identify returns who the browser is signed in as.
func (c *console) identify(v *visit) (access.Caller, error) {
	if v.frameToken() == "" {
		return c.Access.CallerOf(v.Context(), v.session)
	}
	caller, err := c.Access.Authenticate(v.Context(), access.DigestOf(v.frameToken()))
	if err == nil && caller.Role != access.Tenant {
		return access.Caller{}, errKeyInPortal
	}
	return caller, err
}

// doorPage is where a browser that is not signed in is sent.
type doorPage struct {
	Next      string // the page that it asked for
	Ended     bool   // it was signed in
	ReturnURL string // where a customer gets a new link
}

func (c *console) showDoor(v *visit, p doorPage) error {
	if v.InPortal() {
		return show(v, "portal", p)
	}
	return show(v, "sign-in", p)
}

func (c *console) door(v *visit) error {
	if v.frameToken() == "" {
		return c.showDoor(v, doorPage{Next: v.Field("next")})
	}
	caller, err := c.identify(v)
	return v.goTo(c.portalPath(caller.Tenant), "", err)
}

// turnAway answers a request whose sign-in is missing or has ended.
func (c *console) turnAway(v *visit) error {
	p := doorPage{Ended: true, ReturnURL: c.wayBack(v, v.frameToken())}
	if v.Method == http.MethodGet && v.URL.Path != "/" {
		p.Next = v.URL.RequestURI()
	}
	switch {
	case v.scripted() || v.Method == http.MethodPost && v.session != "" || p.ReturnURL != "":
		v.status = http.StatusUnauthorized
		return c.showDoor(v, p)
	case v.InPortal():
		return v.goTo(c.Root+"/portal", "", nil)
	}
	return v.goTo(withParameter(c.Root+"/sign-in", "next", p.Next), "", nil)
}

// signIn trades a key, a token or the code of a link for a session.
func (c *console) signIn(v *visit) error {
	session, err := c.startSession(v)
	if v.Caller.Role == access.Tenant && session == "" && err == nil {
		// Sign in again at the tenant's own path. Only there does the browser send
		// the cookie of its earlier session, which must be ended.
		http.Redirect(v.w, v.Request, v.Home()+"/sign-in", http.StatusTemporaryRedirect)
		return nil
	}
	if err == nil && v.session != "" {
		err = c.Access.SignOut(v.Context(), v.session) // or the earlier session would stay valid after the visitor signs out
	}
	if v.refused(err) {
		v.Caller = access.Caller{}
		return c.showDoor(v, doorPage{Next: v.Field("next"), ReturnURL: c.wayBack(v, v.Field("token"))})
	}
	if err != nil {
		return err
	}
	c.setCookie(v, session)
	if next, err := url.Parse(v.Field("next")); err == nil && ownPage.MatchString(v.Field("next")) && !v.InPortal() {
		return v.goTo(c.Root+next.RequestURI(), "", nil)
	}
	return v.goTo(v.Home(), "", nil)
}

// ownPage matches paths of this site only: to a browser, // and /\ start another host.
var ownPage = regexp.MustCompile(`^/[a-z?][^\\\s]*$`)

// startSession returns none for a token that came to a path other than its tenant's.
func (c *console) startSession(v *visit) (session access.Session, err error) {
	if code := v.Field("link"); code != "" && !v.InPortal() {
		session, v.Caller, err = c.Access.SignInWithLink(v.Context(), code)
		return session, err
	}
	digest := access.DigestOf(cmp.Or(v.Field("key"), v.Field("token")))
	v.Caller, err = c.Access.Authenticate(v.Context(), digest)
	switch isToken := v.Caller.Role == access.Tenant; {
	case problem.Is(err, http.StatusUnauthorized) && v.InPortal():
		return "", problem.New(http.StatusUnauthorized, "this link has expired, or has been revoked")
	case problem.Is(err, http.StatusUnauthorized):
		return "", problem.New(http.StatusUnauthorized, "key: this key is wrong, or has been revoked")
	case err != nil, isToken && v.Tenant != v.Caller.Tenant:
		return "", err
	case !isToken && v.InPortal():
		return "", errKeyInPortal
	}
	session, _, err = c.Access.SignIn(v.Context(), digest)
	return session, err
}

func (c *console) signOut(v *visit) error {
	if err := c.Access.SignOut(v.Context(), v.session); err != nil {
		return err
	}
	c.setCookie(v, "")
	if v.InPortal() {
		return v.goTo(c.Root+"/portal", "signed-out", nil)
	}
	return v.goTo(c.Root+"/sign-in", "signed-out", nil)
}

// setCookie removes the cookie if there is no session.
func (c *console) setCookie(v *visit, session access.Session) {
	cookie := &http.Cookie{
		Name: v.cookieName(), Value: string(session), Path: c.Root + "/", MaxAge: int(access.SessionLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(cmp.Or(v.Header.Get("Origin"), c.PublicURL), "https:"), // as the browser sees us, through any proxy
	}
	if v.InPortal() {
		cookie.Path = v.Base() // so that several tenants' portals can be open at once
	}
	if session == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, cookie)
	if v.InPortal() {
		cookie.Name, cookie.Value, cookie.MaxAge = wayBackCookie, url.QueryEscape(v.Caller.ReturnURL), int(wayBackLife.Seconds())
		http.SetCookie(v.w, cookie)
	}
}

// A browser keeps its link's return_url for longer than its session, so that it can get a new link.
const (
	wayBackCookie = "pombo_return"
	wayBackLife   = 30 * 24 * time.Hour
)

// wayBack returns the return_url of a token that has expired or, with none, that of the browser's last one.
func (c *console) wayBack(v *visit, token string) (address string) {
	if token != "" {
		address, _ = c.Access.ReturnURL(v.Context(), access.DigestOf(token)) // the page does without it
	} else if cookie, err := v.Cookie(wayBackCookie); err == nil {
		address, _ = url.QueryUnescape(cookie.Value)
	}
	return address
}
