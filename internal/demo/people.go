package demo

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"bridle/db"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/web/site"
	"bridle/web/taskpage"
	"bridle/web/ui"
)

// The first sample person can do everything, so a newcomer needs no other.
var samplePeople = []people.Account{
	{Name: "Sample Admin", Email: "admin@example.com", Tenant: identity.DefaultTenant, Roles: []string{identity.Admin, "account_owner"}, Attributes: owning("8143")},
	{Name: "Sample Approver", Email: "approver@example.com", Tenant: identity.DefaultTenant, Roles: []string{identity.Approver}},
	{Name: "Sample Customer", Email: "customer@example.com", Tenant: "acme", Roles: []string{"account_owner"}, Attributes: owning("2077")},
}

func owning(account string) identity.Fields {
	return identity.Fields{"account_id": []byte(strconv.Quote(account))}
}

func (d *Demo) addPeople(ctx context.Context) error {
	loader := identity.Person{ID: "demo", Name: "The demo", Tenant: identity.DefaultTenant, Roles: []string{identity.Admin}}
	for _, account := range samplePeople {
		if _, err := d.app.People.Create(ctx, loader, account); err != nil && !errors.Is(err, fault.ErrConflict) {
			return err
		}
		user, err := db.New(d.app.Pool).UserGetByEmail(ctx, account.Email)
		if err != nil {
			return err
		}
		d.people = append(d.people, auth.PersonOf(user))
	}
	return nil
}

const keyCookie = "bridle_demo"

func (d *Demo) mount() {
	s := d.app.Site
	s.Public(http.MethodGet, "/demo", d.keyed(func(c echo.Context) error {
		if c.QueryParam("key") != "" {
			return d.become(c, d.people[0])
		}
		return s.Page(c, ui.Page{Title: "Sample people", Width: ui.Narrow}, picker(d.people))
	}))
	s.Public(http.MethodPost, "/demo", d.keyed(func(c echo.Context) error {
		for _, p := range d.people {
			if p.ID == c.FormValue("person") {
				return d.become(c, p)
			}
		}
		return fault.NotFound("sample person")
	}))
	s.Banner = func(p *identity.Person) templ.Component {
		m, _ := d.app.Config.Known().Document.Model("")
		return banner(m.Model == scriptedModel, p != nil && p.IsOperator())
	}
	for _, p := range plays() {
		if p.Suggestion != "" {
			d.app.TaskPages.Suggestions = append(d.app.TaskPages.Suggestions, taskpage.Suggestion{Text: p.Suggestion, Agent: p.Agent})
		}
	}
}

// keyed keeps the sample people to whoever has the printed link: their admin can start programs on this machine.
func (d *Demo) keyed(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		key := c.QueryParam("key")
		if cookie, err := c.Cookie(keyCookie); err == nil && key == "" {
			key = cookie.Value
		}
		if subtle.ConstantTimeCompare([]byte(key), []byte(d.Key)) != 1 {
			return fault.Forbidden("Open the link that bridle demo printed in its terminal.")
		}
		site.SetCookie(c, keyCookie, key, int(people.SessionLife.Seconds()))
		return next(c)
	}
}

func (d *Demo) become(c echo.Context, p identity.Person) error {
	token, err := d.app.People.StartSession(c.Request().Context(), p)
	if err != nil {
		return err
	}
	site.SetSession(c, token)
	return site.Redirect(c, "/")
}
