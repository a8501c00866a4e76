package api

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"bridle/internal/auth"
	"bridle/web/site"
)

// Probes mounts what other programs read without a token. ready says why the node is not ready, if so.
func Probes(s *site.Site, keys *auth.Keys, ready func(context.Context) error) {
	s.Public(http.MethodGet, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	s.Public(http.MethodGet, "/readyz", func(c echo.Context) error {
		if err := ready(c.Request().Context()); err != nil {
			return c.String(http.StatusServiceUnavailable, err.Error()+"\n")
		}
		return c.String(http.StatusOK, "ready\n")
	})
	s.Public(http.MethodGet, "/.well-known/jwks.json", func(c echo.Context) error {
		set, err := keys.Public(c.Request().Context())
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, set)
	})
}
