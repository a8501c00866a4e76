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

// OnBehalfOf is the header in which a service names the customer that it acts for.
const OnBehalfOf = "Bridle-On-Behalf-Of"

// Authenticate returns who sent a request, by its bearer token or else its session.
func (s *Site) Authenticate(request *http.Request) (identity.Person, error) {
	kind, token := auth.Session, Session(request)
	if scheme, bearer, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		kind, token = auth.API, strings.TrimSpace(bearer)
	}
	// Two such headers are not JSON once joined, so neither is picked over the other.
	return s.People.AuthenticateFor(request.Context(), kind, token, strings.Join(request.Header.Values(OnBehalfOf), ","))
}

func (s *Site) signedIn(h Handler) echo.HandlerFunc {
	return func(c echo.Context) error {
		by, err := s.Authenticate(c.Request())
		if err != nil {
			return err
		}
		c.SetRequest(c.Request().WithContext(context.WithValue(c.Request().Context(), personKey{}, by)))
		err = h(c, by)
		// Here, so that the refusals of every use case are recorded, outside its transaction.
		if status, _, _ := Refused(err); status == http.StatusForbidden || c.Response().Status == http.StatusForbidden {
			request := c.Request()
			if err := s.People.RecordRefusal(context.WithoutCancel(request.Context()), by, request.Method+" "+request.URL.Path); err != nil {
				s.Log.Error("a refusal could not be recorded", "error", err)
			}
		}
		return err
	}
}

// Address returns where a request came from. It believes a proxy on this machine or a private network.
var Address = echo.ExtractIPFromXFFHeader()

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
