package scenariopage

import (
	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/scenario"
	"bridle/internal/spec"
	"bridle/web/site"
	"bridle/web/ui"
)

func (p pages) drafts(c echo.Context, by identity.Person) error {
	now, err := p.scenarios.Admin.Live(c.Request().Context(), by)
	if err != nil {
		return err
	}
	drafts, err := p.scenarios.Drafts(c.Request().Context(), by)
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: "Drafts", Width: ui.Wide}, draftsPage(drafts, now.Document.Agents, c.QueryParams().Has("published")))
}

// A draftView without a review is of a draft that has not been saved.
type draftView struct {
	name, file, problem string
	review              *scenario.Review
	suites              []ui.Option
}

func (p pages) newDraft(c echo.Context, by identity.Person) error {
	now, err := p.scenarios.Admin.Live(c.Request().Context(), by)
	if err != nil {
		return err
	}
	view := draftView{name: c.QueryParam("agent")}
	if view.name != "" {
		if view.file, err = scenario.Excerpt(&now.Document, spec.Ref{Section: "agents", Key: view.name}); err != nil {
			return err
		}
	}
	return p.site.Page(c, ui.Page{Title: "New draft"}, draftPage(view))
}

func (p pages) editDraft(c echo.Context, by identity.Person) error {
	review, err := p.scenarios.Review(c.Request().Context(), by, c.QueryParam("name"))
	if err != nil {
		return err
	}
	saved, err := p.scenarios.Library(c.Request().Context(), by)
	if err != nil {
		return err
	}
	view := draftView{name: review.Name, file: review.File, problem: review.Problem, review: &review, suites: suiteOptions(saved)}
	return p.site.Page(c, ui.Page{Title: "Draft " + view.name}, draftPage(view))
}

func (p pages) saveDraft(c echo.Context, by identity.Person) error {
	form := c.Request().PostForm
	name := form.Get("name")
	if _, err := p.scenarios.Review(c.Request().Context(), by, name); err == nil && form.Has("new") {
		return fault.Conflict("There is a draft with this name already. Choose another.")
	}
	if err := p.scenarios.SaveDraft(c.Request().Context(), by, name, form.Get("file")); err != nil {
		return err
	} else if form.Has("compare") {
		return p.run(c, by, scenario.Request{Draft: name, Suite: form.Get("suite")})
	}
	return site.Redirect(c, draftPath(name))
}

func (p pages) publish(c echo.Context, by identity.Person) error {
	if _, err := p.scenarios.Publish(c.Request().Context(), by, c.FormValue("name"), c.FormValue("override")); err != nil {
		return err
	}
	return site.Redirect(c, "/scenarios/drafts?published")
}

func (p pages) discard(c echo.Context, by identity.Person) error {
	if err := p.scenarios.Discard(c.Request().Context(), by, c.FormValue("name")); err != nil {
		return err
	}
	return site.Redirect(c, "/scenarios/drafts")
}

// requiredSuite is the one to offer first.
func (v draftView) requiredSuite() string {
	if len(v.review.Unmet) == 0 {
		return ""
	}
	return v.review.Unmet[0].Suite
}
