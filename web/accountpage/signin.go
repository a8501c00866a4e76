// Package accountpage serves signing in and out, the first admin's set-up, and one's own account.
package accountpage

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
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
	s.Public(http.MethodPost, "/signout", p.signOut)
	s.Public(http.MethodGet, "/setup", func(c echo.Context) error { return p.showSetup(c, http.StatusOK, "") })
	s.Public(http.MethodPost, "/setup", p.setUp)
	s.Get("/account", func(c echo.Context, by identity.Person) error { return p.showAccount(c, by, "") })
	s.Post("/account/tokens", p.issueToken)
}

func (p pages) showSignIn(c echo.Context, status int, problem string) error {
	return p.PageWithStatus(c, status, ui.Page{Title: "Sign in", Width: ui.Narrow}, signInForm(c.FormValue("email"), c.FormValue("next"), problem))
}

func (p pages) signIn(c echo.Context) error {
	token, err := p.People.SignIn(c.Request().Context(), c.FormValue("email"), c.FormValue("password"))
	if status, message, ok := site.Refused(err); ok {
		return p.showSignIn(c, status, message)
	} else if err != nil {
		return err
	}
	site.SetSession(c, token)
	return site.Redirect(c, localPath(c.FormValue("next")))
}

// localPath keeps a sign-in link from leading to another site.
func localPath(next string) string {
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, func(r rune) bool { return r <= ' ' || r == '\\' }) {
		return "/"
	}
	return next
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
	token, err := p.People.SetUp(c.Request().Context(), c.FormValue("token"), accountIn(c))
	if status, message, ok := site.Refused(err); ok {
		return p.showSetup(c, status, message)
	} else if err != nil {
		return err
	}
	site.SetSession(c, token)
	return site.Redirect(c, "/")
}

func (p pages) showAccount(c echo.Context, by identity.Person, token string) error {
	return p.Page(c, ui.Page{Title: "Account"}, account(by, token))
}

func (p pages) issueToken(c echo.Context, by identity.Person) error {
	token, err := p.People.IssueToken(c.Request().Context(), by, site.ID(by.ID), c.FormValue("name"))
	if err != nil {
		return err
	}
	return p.showAccount(c, by, token)
}
