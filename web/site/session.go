package site

import (
	"context"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"bridle/internal/auth"
	"bridle/internal/identity"
	"bridle/internal/people"
)

const sessionCookie = "bridle_session"

type personKey struct{}

func personIn(ctx context.Context) (identity.Person, bool) {
	p, ok := ctx.Value(personKey{}).(identity.Person)
	return p, ok
}

// Authenticate returns who sent a request, by its bearer token or else its session.
func (s *Site) Authenticate(request *http.Request) (identity.Person, error) {
	if scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.People.Authenticate(request.Context(), auth.API, strings.TrimSpace(token))
	}
	return s.People.Authenticate(request.Context(), auth.Session, Session(request))
}

func (s *Site) signedIn(h Handler) echo.HandlerFunc {
	return func(c echo.Context) error {
		by, err := s.Authenticate(c.Request())
		if err != nil {
			return err
		}
		c.SetRequest(c.Request().WithContext(context.WithValue(c.Request().Context(), personKey{}, by)))
		return h(c, by)
	}
}

// Session returns the request's session token, if it has one.
func Session(request *http.Request) string {
	cookie, err := request.Cookie(sessionCookie)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetSession gives the browser a session token, or takes it away if the token is empty.
func SetSession(c echo.Context, token string) {
	SetCookie(c, sessionCookie, token, int(people.SessionLife.Seconds()))
}

// SetCookie sets a cookie that scripts and other sites cannot use. An empty value removes it.
func SetCookie(c echo.Context, name, content string, seconds int) {
	if content == "" {
		seconds = -1
	}
	c.SetCookie(&http.Cookie{ //nolint:gosec // Secure would lock out a first start on plain loopback
		Name: name, Value: content, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Scheme() == "https",
	})
}
