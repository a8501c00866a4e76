package scenariopage

import (
	"github.com/labstack/echo/v4"

	"bridle/internal/confirm"
	"bridle/internal/identity"
	"bridle/internal/scenario"
	"bridle/internal/spec"
	"bridle/internal/value"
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

type draftView struct {
	scenario.Review
	// isNew means that the draft has not been saved.
	isNew  bool
	suites []ui.Option
}

func (p pages) newDraft(c echo.Context, by identity.Person) error {
	now, err := p.scenarios.Admin.Live(c.Request().Context(), by)
	if err != nil {
		return err
	}
	view := draftView{isNew: true}
	view.Name, view.From = c.QueryParam("agent"), now.Revision
	if view.Name != "" {
		if view.File, err = scenario.Excerpt(&now.Document, spec.Ref{Section: "agents", Key: view.Name}); err != nil {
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
	return p.site.Page(c, ui.Page{Title: "Draft " + review.Name}, draftPage(draftView{Review: review, suites: suiteOptions(saved)}))
}

// keepTyped saves the editor's text.
func (p pages) keepTyped(c echo.Context, by identity.Person) error {
	form := c.Request().PostForm
	edit := scenario.DraftEdit{Name: form.Get("name"), File: form.Get("file"), From: site.Number(form.Get("from")), New: form.Has("new")}
	if form.Has("opened") {
		edit.Opened = new(form.Get("opened"))
	}
	return p.scenarios.SaveDraft(c.Request().Context(), by, edit)
}

func (p pages) saveDraft(c echo.Context, by identity.Person) error {
	if err := p.keepTyped(c, by); err != nil {
		return err
	} else if c.Request().PostForm.Has("compare") {
		return p.run(c, by, scenario.Request{Draft: c.FormValue("name"), Suite: c.FormValue("suite")})
	}
	return site.Redirect(c, scenario.DraftPath(c.FormValue("name")))
}

// publish makes live what the editor holds, and never a text that its user has not seen.
func (p pages) publish(c echo.Context, by identity.Person) error {
	if form := c.Request().PostForm; form.Has("opened") {
		if err := p.keepTyped(c, by); err != nil {
			return err
		}
		review, err := p.scenarios.Review(c.Request().Context(), by, form.Get("name"))
		if err == nil && value.Newlines(review.File) != value.Newlines(form.Get("file")) {
			err = confirm.Consequences(c.Request().Context(), "Someone has changed this draft since you opened it.", "Make it live",
				confirm.Consequence{Text: "With their edits and yours, it reads:\n" + review.File})
		}
		if err != nil {
			return err
		}
	}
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
	if len(v.Unmet) == 0 {
		return ""
	}
	return v.Unmet[0].Suite
}
