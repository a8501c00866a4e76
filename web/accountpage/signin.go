// Package accountpage serves signing in and out, the first admin's set-up, and one's own account.
package accountpage

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/people"
	"bridle/web/site"
	"bridle/web/ui"
)

type pages struct {
	*site.Site
}

// Mount adds the pages.
func Mount(s *site.Site) {
	p := pages{s}
	s.Public(http.MethodGet, "/signin", func(c echo.Context) error { return p.showSignIn(c, http.StatusOK, "") })
	s.Public(http.MethodPost, "/signin", p.signIn)
	s.Public(http.MethodGet, "/signin/:provider", p.leaveForProvider)
	s.Public(http.MethodGet, "/signin/:provider/return", p.returnFromProvider)
	s.Public(http.MethodPost, "/signout", p.signOut)
	s.Public(http.MethodGet, "/setup", func(c echo.Context) error { return p.showSetup(c, http.StatusOK, "") })
	s.Public(http.MethodPost, "/setup", p.setUp)
	s.Public(http.MethodGet, "/password", func(c echo.Context) error { return p.showPassword(c, http.StatusOK, "") })
	s.Public(http.MethodPost, "/password", p.choosePassword)
	p.mountAccount()
	p.mountSecondFactor()
}

// enter starts a session and leads on, or shows a form again with the reason why not.
func (p pages) enter(c echo.Context, session string, err error, next string, again func(c echo.Context, status int, problem string) error) error {
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok && refusal.RetryAfter > 0 {
		site.SetRetryAfter(c.Response().Header(), refusal)
	}
	if status, message, ok := site.Refused(err); ok {
		return again(c, status, message)
	} else if err != nil {
		return err
	}
	mark, err := p.People.BrowserMark(c.Request().Context(), session)
	if err != nil {
		return err
	}
	site.SetCookie(c, markCookie, mark, markSeconds)
	site.SetSession(c, session)
	return site.Redirect(c, localPath(next))
}

// The mark of a browser that has signed in outlasts its session.
const (
	markCookie  = "bridle_browser"
	markSeconds = 365 * 24 * 60 * 60
)

func caller(c echo.Context) people.Caller {
	return people.Caller{Address: site.Address(c.Request()), Mark: site.Cookie(c.Request(), markCookie)}
}

// localPath keeps a sign-in link from leading to another site.
func localPath(next string) string {
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, func(r rune) bool { return r <= ' ' || r == '\\' }) {
		return "/"
	}
	return next
}

func (p pages) showSignIn(c echo.Context, status int, problem string) error {
	providers, err := p.People.Providers(c.Request().Context())
	if err != nil {
		return err
	}
	return p.PageWithStatus(c, status, ui.Page{Title: "Sign in", Width: ui.Narrow}, signInForm(providers, c.FormValue("email"), c.FormValue("next"), problem))
}

func (p pages) signIn(c echo.Context) error {
	session, err := p.People.SignIn(c.Request().Context(), c.FormValue("email"), c.FormValue("password"), caller(c))
	return p.enter(c, session, err, c.FormValue("next"), p.showSignIn)
}

const (
	visitCookie  = "bridle_visit"
	visitSeconds = 15 * 60
)

func (p pages) leaveForProvider(c echo.Context) error {
	address, secret, err := p.People.BeginSignIn(c.Request().Context(), c.Param("provider"))
	if err != nil {
		return p.enterByProvider(c, "", err, "")
	}
	site.SetCookie(c, visitCookie, url.Values{"secret": {secret}, "next": {c.QueryParam("next")}}.Encode(), visitSeconds)
	return c.Redirect(http.StatusSeeOther, address)
}

func (p pages) returnFromProvider(c echo.Context) error {
	visit, _ := url.ParseQuery(site.Cookie(c.Request(), visitCookie)) // without its secret the sign-in is refused
	site.SetCookie(c, visitCookie, "", 0)
	session, err := p.People.FinishSignIn(c.Request().Context(), c.Param("provider"), visit.Get("secret"), c.QueryParams())
	return p.enterByProvider(c, session, err, visit.Get("next"))
}

func (p pages) enterByProvider(c echo.Context, session string, err error, next string) error {
	if errors.Is(err, fault.ErrUnauthenticated) {
		p.Log.Warn("a sign-in failed", "provider", c.Param("provider"), "error", err)
	}
	return p.enter(c, session, err, next, p.showSignIn)
}

func (p pages) signOut(c echo.Context) error {
	if err := p.People.SignOut(c.Request().Context(), site.Session(c.Request())); err != nil {
		return err
	}
	site.SetSession(c, "")
	return site.Redirect(c, "/signin")
}

func accountIn(c echo.Context) people.Account {
	return people.Account{Email: c.FormValue("email"), Name: c.FormValue("name"), Password: c.FormValue("password")}
}

func (p pages) showSetup(c echo.Context, status int, problem string) error {
	return p.PageWithStatus(c, status, ui.Page{Title: "Set up", Width: ui.Narrow}, setupForm(c.FormValue("token"), accountIn(c), problem))
}

func (p pages) setUp(c echo.Context) error {
	session, err := p.People.SetUp(c.Request().Context(), c.FormValue("token"), accountIn(c))
	return p.enter(c, session, err, "/", p.showSetup)
}

func (p pages) showPassword(c echo.Context, status int, problem string) error {
	owner, err := p.People.LinkOwner(c.Request().Context(), c.FormValue("token"))
	if err != nil {
		return err
	}
	return p.PageWithStatus(c, status, ui.Page{Title: "Choose a password", Width: ui.Narrow}, passwordForm(c.FormValue("token"), owner.Email, problem))
}

func (p pages) choosePassword(c echo.Context) error {
	session, err := p.People.ChoosePassword(c.Request().Context(), c.FormValue("token"), c.FormValue("password"))
	return p.enter(c, session, err, "/", p.showPassword)
}
