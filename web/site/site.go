// Package site is what pages and API operations are mounted on. It settles who is asking, frames
// pages, and turns errors into statuses; what that person may do is for the use cases to say.
package site

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"golang.org/x/sync/semaphore"

	"bridle/internal/confirm"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/people"
	"bridle/internal/quota"
	"bridle/static"
)

// A Site is the routes and what they share.
type Site struct {
	Echo   *echo.Echo
	People *people.Service
	Hub    *live.Hub
	Log    *slog.Logger
	// Waiting counts what waits for a person, for the navigation.
	Waiting func(context.Context, identity.Person) (int, error)
	// Attention counts what an operator should mend, for the navigation.
	Attention func(context.Context, identity.Person) int
	// Banner, if set, gives a line to show above every page, or nil.
	Banner func(*identity.Person) templ.Component
	// Closing is closed when the server shuts down, to end the requests that would never end.
	Closing chan struct{}

	memory *quota.Memory
	// uploads bounds the bytes of the large requests that are being handled.
	uploads    *semaphore.Weighted
	api        huma.API
	nav, admin []NavLink
}

// MaxBody bounds a request, unless its route sets a limit of its own.
const MaxBody = 8 << 20

// New returns a site with no routes but its assets.
func New(people *people.Service, hub *live.Hub, memory *quota.Memory, log *slog.Logger) *Site {
	s := &Site{Echo: echo.New(), People: people, Hub: hub, Log: log, Closing: make(chan struct{}), memory: memory, uploads: semaphore.NewWeighted(uploadRoom(memory))}
	s.Echo.HTTPErrorHandler = s.handleError
	s.Echo.IPExtractor = echo.ExtractIPDirect()
	s.Echo.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableErrorHandler: true,
		LogErrorFunc: func(_ echo.Context, err error, stack []byte) error {
			log.Error("a request panicked", "error", err, "stack", string(stack))
			return err
		},
	}), guard, decodeParams)
	for _, asset := range []static.Asset{static.Style, static.Script, static.Icon} {
		s.Echo.GET(asset.Path, func(c echo.Context) error {
			c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
			return c.Blob(http.StatusOK, asset.Type, asset.Content)
		})
	}
	s.mountAPI()
	s.Get("/live", func(c echo.Context, _ identity.Person) error { return s.Stream(c, nil) })
	return s
}

// The policy starts from nothing, and allows no outside request.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var crossOrigin = http.NewCrossOriginProtection()

func guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		c.Response().Writer = timedWriter{c.Response().Writer}
		if crossOrigin.Check(c.Request()) != nil {
			return echo.NewHTTPError(http.StatusForbidden, "This request came from another site.")
		}
		return next(c)
	}
}

// decodeParams makes up for echo, which leaves a path's parameters encoded if the client did not encode them just as Go would.
func decodeParams(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if params := c.ParamValues(); c.Request().URL.RawPath != "" {
			for i := range params {
				params[i], _ = url.PathUnescape(params[i]) // the server has parsed the address
			}
			c.SetParamValues(params...)
		}
		return next(c)
	}
}

// A Handler serves a signed-in person.
type Handler func(c echo.Context, by identity.Person) error

// Get adds a page.
func (s *Site) Get(path string, h Handler) { s.Echo.GET(path, s.signedIn(h)) }

// Post adds a form's action.
func (s *Site) Post(path string, h Handler) { s.Upload(path, MaxBody, h) }

// Upload adds a form's action with its own limit on size.
func (s *Site) Upload(path string, limit int64, h Handler) {
	s.Echo.POST(path, s.signedIn(func(c echo.Context, by identity.Person) error {
		if err := readForm(c, limit); err != nil {
			return err
		}
		if request := c.Request(); request.Header.Get("Authorization") == "" { // else it is a program, which cannot be asked
			c.SetRequest(request.WithContext(confirm.WithAnswers(request.Context(), request.PostForm)))
		}
		return h(c, by)
	}))
}

// Public adds a route that needs no sign-in.
func (s *Site) Public(method, path string, h echo.HandlerFunc) {
	s.Echo.Add(method, path, func(c echo.Context) error {
		if err := readForm(c, 64<<10); err != nil {
			return err
		}
		return h(c)
	})
}
