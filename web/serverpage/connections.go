package serverpage

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/web/site"
	"bridle/web/ui"
)

const (
	// ConnectionsPath is where a person signs in to servers.
	ConnectionsPath = "/connections"
	// CallbackPath is where an authorization server sends the browser back.
	CallbackPath = ConnectionsPath + "/callback"
)

func (p pages) connections(c echo.Context, by identity.Person) error {
	all, err := p.servers.Connections(c.Request().Context(), by)
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: "Connections"}, connectionList(all))
}

func whoseIn(c echo.Context) admin.SignInFor {
	return admin.SignInFor{Server: c.FormValue("server"), ServersOwn: c.FormValue("own") == "true"}
}

func pageOf(whose admin.SignInFor) string {
	if whose.ServersOwn {
		return editPath(whose.Server)
	}
	return ConnectionsPath
}

func (p pages) signIn(c echo.Context, by identity.Person) error {
	address, err := p.servers.Begin(c.Request().Context(), by, whoseIn(c))
	if err != nil {
		return err
	}
	return site.Redirect(c, address)
}

func (p pages) callback(c echo.Context, by identity.Person) error {
	whose, err := p.servers.Finish(c.Request().Context(), by, c.QueryParams())
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, pageOf(whose))
}

func (p pages) signOut(c echo.Context, by identity.Person) error {
	if err := p.servers.SignOut(c.Request().Context(), by, whoseIn(c)); err != nil {
		return err
	}
	return site.Redirect(c, pageOf(whoseIn(c)))
}
