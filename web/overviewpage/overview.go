// Package overviewpage serves the admin's totals of all traces, and the erasure of a person.
package overviewpage

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"bridle/internal/erasure"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/trace"
	"bridle/web/site"
	"bridle/web/ui"
)

type pages struct {
	site   *site.Site
	traces *trace.Service
	eraser *erasure.Service
}

// Mount adds the pages.
func Mount(s *site.Site, traces *trace.Service, eraser *erasure.Service) {
	p := pages{s, traces, eraser}
	s.AdminNav(site.NavLink{Label: "Overview", Href: "/admin", For: trace.Oversees})
	s.Get("/admin", p.overview)
	s.Get("/admin/usage", p.usage)
	s.Get("/admin/erasure", p.askErasure)
	s.Post("/admin/erasure", p.erase)
}

// A scope is the period that a page shows, and its reader.
type scope struct {
	trace.Period
	by identity.Person
}

func scopeOf(c echo.Context, by identity.Person) scope {
	days, _ := strconv.Atoi(c.QueryParam("days")) // what is no number becomes the default
	return scope{trace.Period{Days: cmp.Or(days, 30), Tenant: strings.TrimSpace(c.QueryParam("tenant"))}, by}
}

func (s scope) tabs() []ui.Link {
	query := "?" + url.Values{"days": {strconv.Itoa(s.Days)}, "tenant": {s.Tenant}}.Encode()
	tabs := []ui.Link{{Label: "Overview", Href: "/admin" + query}, {Label: "Usage", Href: "/admin/usage" + query}}
	if s.by.HasAny(s.by.Tenant, identity.Admin) {
		tabs = append(tabs, ui.Link{Label: "Erasure", Href: "/admin/erasure"})
	}
	return tabs
}

// traces links to the search behind a figure. filters are names and values in turn.
func (s scope) traces(filters ...string) string {
	query := url.Values{"from": {time.Now().UTC().AddDate(0, 0, 1-s.Days).Format(time.DateOnly)}, "tenant": {s.Tenant}}
	for i := 0; i+1 < len(filters); i += 2 {
		query.Set(filters[i], filters[i+1])
	}
	maps.DeleteFunc(query, func(_ string, v []string) bool { return v[0] == "" })
	return "/traces?" + query.Encode()
}

func (p pages) overview(c echo.Context, by identity.Person) error {
	s := scopeOf(c, by)
	o, err := p.traces.Overview(c.Request().Context(), by, s.Period)
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: "Overview", Admin: true}, overviewPage(s, o))
}

func (p pages) usage(c echo.Context, by identity.Person) error {
	s := scopeOf(c, by)
	usage, err := p.traces.Usage(c.Request().Context(), by, s.Period)
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: "Usage", Admin: true}, usagePage(s, usage))
}

// An erasureForm is the form at one of its steps: asking who, confirming, or done.
type erasureForm struct {
	who, problem string
	// page is where what stands in the way can be dealt with.
	page    string
	preview *erasure.Preview
	done    *erasure.Erased
}

func (p pages) askErasure(c echo.Context, by identity.Person) error {
	who := c.QueryParam("person")
	foreseen, err := p.eraser.PreviewPerson(c.Request().Context(), by, who)
	if who == "" && errors.Is(err, fault.ErrNotFound) {
		err = nil
	}
	return p.showErasure(c, by, erasureForm{who: who, preview: foreseen.Preview}, err)
}

func (p pages) erase(c echo.Context, by identity.Person) error {
	who := c.FormValue("person")
	erased, err := p.eraser.ErasePerson(c.Request().Context(), by, who)
	if err != nil {
		return p.showErasure(c, by, erasureForm{who: who}, err)
	}
	return p.showErasure(c, by, erasureForm{done: &erased}, nil)
}

func (p pages) showErasure(c echo.Context, by identity.Person, e erasureForm, err error) error {
	status := http.StatusOK
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok && (errors.Is(err, fault.ErrNotFound) || errors.Is(err, fault.ErrConflict)) {
		status, e.problem, e.page = http.StatusUnprocessableEntity, refusal.Message, refusal.Page
	} else if err != nil {
		return err
	}
	return p.site.PageWithStatus(c, status, ui.Page{Title: "Erasure", Admin: true}, erasurePage(scopeOf(c, by), e))
}
