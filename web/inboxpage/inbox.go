// Package inboxpage serves the inbox, and the card on which anyone decides anything.
package inboxpage

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/inbox"
	"bridle/internal/live"
	"bridle/internal/run"
	"bridle/web/site"
	"bridle/web/ui"
)

type pages struct {
	*site.Site
	inbox *inbox.Service
}

// Mount adds the pages.
func Mount(s *site.Site, approvals *inbox.Service) {
	p := pages{s, approvals}
	s.Waiting = func(ctx context.Context, by identity.Person) (int, error) {
		page, err := approvals.Waiting(ctx, by, "")
		return len(page.Items), err
	}
	s.Nav(site.NavLink{Label: "Inbox", Href: "/inbox"})
	s.Get("/inbox", p.show)
	s.Get("/inbox/:id", p.show)
	s.Get("/inbox/live", p.stream)
	s.Post("/inbox/:id", p.decide)
}

func (p pages) view(ctx context.Context, by identity.Person, id string) (templ.Component, string, error) {
	waiting, err := p.inbox.Waiting(ctx, by, "")
	if err != nil {
		return nil, "", err
	}
	if id == "" && len(waiting.Items) > 0 {
		id = waiting.Items[0].ID
	}
	if id == "" {
		return screen(waiting.Items, nil), "", nil
	}
	log, approval, err := p.inbox.Open(ctx, by, id)
	if err != nil {
		return nil, "", err
	}
	return screen(waiting.Items, &Card{Approval: approval, Facts: log.Facts, Viewer: by, InInbox: true}), id, nil
}

func (p pages) show(c echo.Context, by identity.Person) error {
	body, id, err := p.view(c.Request().Context(), by, c.Param("id"))
	if err != nil {
		return err
	}
	return p.Page(c, ui.Page{Title: "Inbox", Width: ui.Wide, Live: "/inbox/live?id=" + id}, body)
}

func (p pages) stream(c echo.Context, by identity.Person) error {
	id := c.QueryParam("id")
	return p.Stream(c, by, func(ctx context.Context, by identity.Person) (body templ.Component, err error) {
		body, id, err = p.view(ctx, by, id) // once one is on show it stays, so nobody decides on a card that has just changed
		return ui.Update("inbox", body), err
	}, live.Inbox)
}

func (p pages) decide(c echo.Context, by identity.Person) error {
	decision := run.Decision{Verdict: run.Verdict(c.FormValue("decision")), Digest: c.FormValue("digest"), Comment: c.FormValue("comment")}
	if _, err := p.inbox.Decide(c.Request().Context(), by, c.Param("id"), decision); err != nil {
		return err
	}
	if c.FormValue("in") == "inbox" {
		return site.Redirect(c, "/inbox")
	}
	return c.NoContent(http.StatusNoContent) // the task's page is live
}
