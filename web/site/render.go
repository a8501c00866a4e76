package site

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/web/ui"
)

// A NavLink is an entry of a navigation. It is current for every path below it.
type NavLink struct {
	Label, Href string
	// For says who is shown the link. Nil is everyone.
	For func(identity.Person) bool
}

// Nav adds a link to the top bar.
func (s *Site) Nav(link NavLink) { s.nav = append(s.nav, link) }

// AdminNav adds a link to the admin area.
func (s *Site) AdminNav(link NavLink) { s.admin = append(s.admin, link) }

func linksFor(all []NavLink, p identity.Person, path string) (links []ui.Link) {
	best := -1
	for _, link := range all {
		if link.For != nil && !link.For(p) {
			continue
		}
		if (path == link.Href || strings.HasPrefix(path, link.Href+"/")) && (best < 0 || len(link.Href) > len(links[best].Href)) {
			best = len(links)
		}
		links = append(links, ui.Link{Label: link.Label, Href: link.Href})
	}
	if best >= 0 {
		links[best].Current = true
	}
	return links
}

// Page sends a whole page.
func (s *Site) Page(c echo.Context, page ui.Page, body templ.Component) error {
	return s.PageWithStatus(c, http.StatusOK, page, body)
}

// PageWithStatus sends a whole page, such as a form with its problems.
func (s *Site) PageWithStatus(c echo.Context, status int, page ui.Page, body templ.Component) error {
	var frame ui.Frame
	if p, ok := personIn(c.Request().Context()); ok {
		path := c.Request().URL.Path
		frame = ui.Frame{Person: &p, Nav: linksFor(s.nav, p, path), Admin: linksFor(s.admin, p, path)}
		if len(frame.Admin) > 0 {
			frame.Nav = append(frame.Nav, ui.Link{Label: "Admin", Href: frame.Admin[0].Href, Current: page.Admin})
		}
		frame.Waiting, _ = s.Waiting(c.Request().Context(), p) // the page matters more than its count
	}
	if s.Banner != nil {
		frame.Banner = s.Banner(frame.Person)
	}
	return Fragment(c, status, ui.Layout(page, frame, body))
}

// Fragment sends HTML, whole or not at all.
func Fragment(c echo.Context, status int, content templ.Component) error {
	var html bytes.Buffer
	if err := content.Render(c.Request().Context(), &html); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

// Redirect sends the browser to a page, after a form or an htmx request.
func Redirect(c echo.Context, to string) error {
	if isFragment(c) {
		c.Response().Header().Set("HX-Redirect", to)
		return c.NoContent(http.StatusNoContent)
	}
	return c.Redirect(http.StatusSeeOther, to)
}

func isFragment(c echo.Context) bool { return c.Request().Header.Get("HX-Request") == "true" }

// ID reads an id from an address. What is not one becomes the id of nothing, and so is not found.
func ID(text string) uuid.UUID {
	id, _ := uuid.Parse(text)
	return id
}
