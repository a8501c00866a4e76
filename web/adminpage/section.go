// Package adminpage serves the configuration as lists and forms. A form is only another way to write
// YAML: it ends in the same validator.
package adminpage

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
	"bridle/web/site"
	"bridle/web/ui"
)

// A Section is one list of the configuration, such as its agents, with a form for its items.
type Section struct {
	// Name is the list's key in YAML, and its address under /admin.
	Name string
	// Title heads the list; Noun names one item.
	Title, Noun, About string
	Fields             func(now *spec.Config) []Field
	// List renders the items, with links made by EditPath.
	List Lister
	// Detail, if set, renders more about a saved item, above its form.
	Detail func(ctx context.Context, by identity.Person, now *spec.Config, key string) (templ.Component, error)
	// Actions, if set, offers another way to add items.
	Actions templ.Component
	// Check, if set, looks for a slip that only a form invites. began is the configuration that it was opened from.
	Check func(began *spec.Config, key string, typed *spec.Document) error
	// Preset, if set, gives the item that a new one starts from under ?preset=NAME, or nil.
	Preset func(name string) *spec.Document
	// Posts are the section's own actions, by their paths below its address.
	Posts map[string]site.Handler
}

// A Lister renders a section's items for one reader.
type Lister func(ctx context.Context, by identity.Person, now *spec.Config, query url.Values) (templ.Component, error)

// FromConfig is the Lister of items that show only what the configuration holds.
func FromConfig(render func(now *spec.Config) templ.Component) Lister {
	return func(_ context.Context, _ identity.Person, now *spec.Config, _ url.Values) (templ.Component, error) {
		return render(now), nil
	}
}

// EditPath is the address of an item's form.
func EditPath(section, key string) string {
	return "/admin/" + section + "/edit?key=" + url.QueryEscape(key)
}

type sectionPages struct {
	Section
	site  *site.Site
	admin *admin.Service
}

// Mount adds the section's list and forms.
func (section Section) Mount(s *site.Site, operator *admin.Service) {
	p := sectionPages{section, s, operator}
	p.mount(p.edit, p.save)
}

// mount takes the two handlers that the tools' editor replaces.
func (p sectionPages) mount(edit, save site.Handler) {
	p.site.AdminNav(site.NavLink{Label: p.Title, Href: p.path(), For: identity.Person.IsOperator})
	p.site.Get(p.path(), p.list)
	p.site.Get(p.path()+"/new", edit)
	p.site.Get(p.path()+"/edit", edit)
	p.site.Post(p.path(), save)
	p.site.Post(p.path()+"/remove", p.remove)
	for path, action := range p.Posts {
		p.site.Post(p.path()+path, action)
	}
}

func (p sectionPages) path() string { return "/admin/" + p.Name }

func (p sectionPages) list(c echo.Context, by identity.Person) error {
	now, err := p.admin.Live(c.Request().Context(), by)
	if err != nil {
		return err
	}
	items, err := p.List(c.Request().Context(), by, now, c.QueryParams())
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: p.Title, Admin: true}, listPage(p, items))
}

func (p sectionPages) edit(c echo.Context, by identity.Person) error {
	f, _, err := p.open(c, by)
	if err != nil {
		return err
	}
	if p.Preset != nil && f.key == "" {
		if preset := p.Preset(c.QueryParam("preset")); preset != nil {
			item, _ := preset.Item(preset.Refs()[0])
			for i := range f.fields {
				if found, _ := f.fields[i].path().In(item); len(found) > 0 && found[0] != "" {
					f.fields[i].show(found[0])
				}
			}
		}
	}
	for i, field := range f.fields { // a link can fill in a new item
		if given := c.QueryParam(field.Name); given != "" && f.key == "" && field.Linkable {
			f.fields[i].Value = given
		}
	}
	if f.saved = c.QueryParams().Has("saved"); f.saved {
		if f.setup, err = SetupOf(c.Request().Context(), p.admin, by); err != nil {
			return err
		}
	}
	return p.show(c, by, http.StatusOK, f)
}

func (p sectionPages) show(c echo.Context, by identity.Person, status int, f *form) error {
	if err := p.describe(c.Request().Context(), by, f, f.key); err != nil {
		return err
	}
	return p.site.PageWithStatus(c, status, ui.Page{Title: cmp.Or(f.key, "New "+p.Noun), Admin: true}, formPage(p, f))
}

func (p sectionPages) save(c echo.Context, by identity.Person) error {
	f, now, err := p.open(c, by)
	if err != nil {
		return err
	}
	change, err := f.change(c, p.Name, now)
	if err == nil && p.Check != nil {
		err = p.Check(f.began, f.key, &change.Put)
	}
	var applied admin.Applied
	if err == nil {
		applied, err = p.admin.Apply(c.Request().Context(), by, change)
	}
	if err != nil {
		return p.refuse(c, by, f, err)
	}
	return p.showSaved(c, change, applied)
}

// refuse shows the form again, with each problem beside its field.
func (p sectionPages) refuse(c echo.Context, by identity.Person, f *form, err error) error {
	problems, ok := errors.AsType[yamldoc.Problems](err)
	if !ok {
		return err
	}
	f.problem = "Nothing was changed."
	for _, problem := range problems {
		i := slices.IndexFunc(f.fields, func(field Field) bool {
			return jsontext.Pointer("/" + p.Name + "/0/" + field.key()).Contains(problem.Field)
		})
		if i < 0 {
			f.problem += "\n" + value.Capital(problem.Message) + "."
		} else {
			f.fields[i].Problem += value.Capital(problem.Message) + ". "
		}
	}
	return p.show(c, by, http.StatusUnprocessableEntity, f)
}

func (p sectionPages) remove(c echo.Context, by identity.Person) error {
	f, _, err := p.open(c, by)
	if err != nil {
		return err
	}
	removal := spec.Change{From: f.began.Revision, Remove: []spec.Ref{p.ref(f.key)}}
	if _, err := p.admin.Apply(c.Request().Context(), by, removal); err != nil {
		return err
	}
	return site.Redirect(c, p.path())
}
