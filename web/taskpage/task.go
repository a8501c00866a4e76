package taskpage

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"bridle/internal/content"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/run"
	"bridle/internal/task"
	"bridle/internal/view"
	"bridle/web/inboxpage"
	"bridle/web/site"
	"bridle/web/ui"
)

// A taskView is one rendering of a task for one person.
type taskView struct {
	*journal.Log
	pages   *Pages
	viewer  identity.Person
	streams map[live.StreamKey]string
	panels  []templ.Component
	// shown holds, by run, the events that the conversation shows.
	shown map[int][]run.Record
	// hidden is, by run, above zero if so many of its turns are left out.
	hidden map[int]int
}

func (p *Pages) view(ctx context.Context, by identity.Person, log *journal.Log) (taskView, error) {
	v := taskView{Log: log, pages: p, viewer: by, streams: p.tasks.Streaming(by, log)}
	v.shown, v.hidden = shownEvents(log)
	for _, panel := range p.Panels {
		content, err := panel(ctx, by, log)
		if err != nil {
			return v, err
		} else if content != nil {
			v.panels = append(v.panels, content)
		}
	}
	return v, nil
}

func (v taskView) path() string { return "/tasks/" + v.Task.ID.String() }

func (v taskView) markdown(text string) templ.Component {
	return ui.Markdown(text, v.path()+"/file?path=")
}

func (v taskView) isRequester() bool { return v.viewer.Key() == v.Task.Requester.Key() }

// laterDecision returns what waits for the viewer, unless it is the first card and so in sight.
func (v taskView) laterDecision() *inboxpage.Card {
	if i := slices.IndexFunc(v.Task.Approvals, func(a *run.Approval) bool { return a.State == run.Undecided && a.WaitsFor(v.viewer) }); i > 0 {
		return &inboxpage.Card{Approval: v.Task.Approvals[i]}
	}
	return nil
}

func (p *Pages) show(c echo.Context, by identity.Person) error {
	log, err := p.tasks.Open(c.Request().Context(), by, site.ID(c.Param("id")))
	if err != nil {
		return err
	}
	v, err := p.view(c.Request().Context(), by, log)
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: view.Title(log.Task), Live: v.path() + "/live"}, taskPage(v))
}

func (p *Pages) stream(c echo.Context, by identity.Person) error {
	id := site.ID(c.Param("id"))
	log, err := p.tasks.Open(c.Request().Context(), by, id)
	if err != nil {
		return err
	}
	return p.site.Stream(c, func(ctx context.Context, by identity.Person) (templ.Component, error) {
		if err := p.tasks.CatchUp(ctx, by, log); err != nil {
			return nil, err
		}
		v, err := p.view(ctx, by, log)
		return ui.Update("task", conversation(v)), err
	}, live.Log(id), live.Streams(id))
}

func (p *Pages) message(c echo.Context, by identity.Person) error {
	files, err := Attachments(c)
	if err != nil {
		return err
	}
	if _, err := p.tasks.Message(c.Request().Context(), by, site.ID(c.Param("id")), c.FormValue("text"), files); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent) // the page is live
}

func (p *Pages) act(action func(context.Context, identity.Person, uuid.UUID) (view.Task, error)) site.Handler {
	return func(c echo.Context, by identity.Person) error {
		view, err := action(c.Request().Context(), by, site.ID(c.Param("id")))
		if err != nil {
			return err
		}
		return site.Redirect(c, "/tasks/"+view.ID.String())
	}
}

// images returns an event's, unless the viewer is kept from masked values, which no mask can find in an image.
func (v taskView) images(event run.Event) []content.Image {
	if task.Hides(v.Log, v.viewer) {
		return nil
	}
	return run.ImagesIn(event)
}

// attachedAt returns the images that came with the words which the requester sent at a time.
func (v taskView) attachedAt(at time.Time) []content.Image {
	if i := slices.IndexFunc(v.Task.Attached, func(a run.Attaching) bool { return a.At.Equal(at) }); i >= 0 {
		return v.images(v.Task.Attached[i].Attached)
	}
	return nil
}
