package site

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"bridle/internal/auth"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/internal/task"
	"bridle/internal/view"
)

const sessionCookie = "bridle_session"

type personKey struct{}

type caller struct {
	identity.Person
	request *http.Request
}

// WithCaller notes in a request's context who sent it.
func WithCaller(request *http.Request, by identity.Person) *http.Request {
	return request.WithContext(context.WithValue(request.Context(), personKey{}, caller{by, request}))
}

// PersonIn returns who sent the request that ctx belongs to.
func PersonIn(ctx context.Context) (identity.Person, bool) {
	c, ok := ctx.Value(personKey{}).(caller)
	return c.Person, ok
}

// Current returns the caller as they are now. Whatever outlasts a moment asks before it shows anything new.
func (s *Site) Current(ctx context.Context) (identity.Person, error) {
	c, _ := ctx.Value(personKey{}).(caller)
	return s.Authenticate(c.request)
}

// Await is tasks.Get for a caller whose access may end during the wait.
func (s *Site) Await(ctx context.Context, by identity.Person, tasks *task.Service, id uuid.UUID, patience time.Duration) (view.Task, error) {
	began := time.Now()
	found, err := tasks.Get(ctx, by, id, patience, s.Closing)
	if err != nil || found.Requester.Key == by.Key() || time.Since(began) < time.Second {
		return found, err
	}
	if by, err = s.Current(ctx); err != nil {
		return view.Task{}, err
	}
	return tasks.Get(ctx, by, id, 0, nil)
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
		done, err := s.admit(c)
		if err != nil {
			return err
		}
		defer done()
		c.SetRequest(WithCaller(c.Request(), by))
		err = h(c, by)
		// Here, so that the refusals of every use case are recorded, outside its transaction.
		if status, _, _ := Refused(err); status == http.StatusForbidden || c.Response().Status == http.StatusForbidden {
			s.AuditRefusal(c.Request().Context(), by, c.Request().Method+" "+c.Request().URL.Path)
		}
		return err
	}
}

// AuditRefusal records that a person was forbidden a request.
func (s *Site) AuditRefusal(ctx context.Context, by identity.Person, request string) {
	if err := s.People.RecordRefusal(context.WithoutCancel(ctx), by, request); err != nil {
		s.Log.Error("a refusal could not be recorded", "error", err)
	}
}

// Address returns where a request came from. It believes a proxy on this machine or a private network.
var Address = echo.ExtractIPFromXFFHeader()

// Session returns the request's session token, if it has one.
func Session(request *http.Request) string { return Cookie(request, sessionCookie) }

// Cookie returns a cookie's value, or "" if the request has none of that name.
func Cookie(request *http.Request, name string) string {
	cookie, err := request.Cookie(name)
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
