package app

import (
	"context"

	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/trace"
	"bridle/web/api"
	"bridle/web/site"
	"bridle/web/tracepage"
)

type tracesArea struct {
	Traces *trace.Service
}

// openTraces wires the trace explorer, telemetry and erasure.
func (a *App) openTraces(context.Context) error {
	a.Traces = &trace.Service{Journal: a.Journal}
	api.Traces(a.Site, a.Traces)
	tracepage.Mount(a.Site, a.Traces)
	a.Site.Get("/admin", func(c echo.Context, _ identity.Person) error { return site.Redirect(c, "/admin/agents") })
	return nil
}
