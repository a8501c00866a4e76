package inboxpage

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/inbox"
	"bridle/internal/run"
	"bridle/web/site"
)

// ShowWorkspace says what stands beside a write that sends or runs workspace content. The card
// fetches it once, for a viewer who may see the approval, so live updates never repeat the work.
func ShowWorkspace(s *site.Site, approvals *inbox.Service, difference func(context.Context, *run.Approval) (templ.Component, error)) {
	s.Get("/inbox/:id/workspace", func(c echo.Context, by identity.Person) error {
		_, approval, err := approvals.Open(c.Request().Context(), by, c.Param("id"))
		if err != nil {
			return err
		}
		content, err := difference(c.Request().Context(), approval)
		if err != nil {
			return err
		}
		return site.Fragment(c, http.StatusOK, content)
	})
}
