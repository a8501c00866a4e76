package taskpage

import (
	"context"
	"slices"

	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/task"
	"bridle/web/site"
	"bridle/web/ui"
)

type homeView struct {
	Text, Agent string
	Agents      []task.Agent
	Suggestions []Suggestion
	Attachments bool
	Recent      journal.Page[journal.TaskView]
	// Setup is empty once every step of it is done.
	Setup []setupStep
}

type setupStep struct {
	Label, Href string
	Done        bool
}

func (p *Pages) home(c echo.Context, by identity.Person) (err error) {
	ctx := c.Request().Context()
	v := homeView{Text: c.FormValue("text"), Agent: c.FormValue("agent"), Suggestions: p.Suggestions, Attachments: p.Attach != nil}
	if v.Agents, err = p.tasks.Agents(ctx, by); err != nil {
		return err
	}
	if v.Recent, err = p.tasks.Mine(ctx, by, c.QueryParam("cursor")); err != nil {
		return err
	}
	if by.IsOperator() {
		if v.Setup, err = p.setup(ctx, by); err != nil {
			return err
		}
	}
	return p.site.Page(c, ui.Page{Title: "Home"}, home(v))
}

func (p *Pages) setup(ctx context.Context, by identity.Person) ([]setupStep, error) {
	now, err := p.admin.Live(ctx, by)
	if err != nil {
		return nil, err
	}
	servers, err := p.admin.ServerStatuses(ctx, by)
	_, hasModel := now.Document.Model("")
	steps := []setupStep{
		{"Add a model", "/admin/models/new", hasModel},
		{"Connect an MCP server", "/admin/servers/new", slices.ContainsFunc(servers, func(s admin.ServerStatus) bool { return s.Tools > 0 })},
		{"Give an agent its tools", "/admin/agents/new", len(now.Document.Agents) > 0},
	}
	if !slices.ContainsFunc(steps, func(s setupStep) bool { return !s.Done }) {
		return nil, err
	}
	return steps, err
}

func (p *Pages) submit(c echo.Context, by identity.Person) error {
	submission := task.Submission{Text: c.FormValue("text"), Agent: c.FormValue("agent"), Origin: "web"}
	if p.Attach != nil {
		if err := p.Attach(c, &submission); err != nil {
			return err
		}
	}
	view, err := p.tasks.Submit(c.Request().Context(), by, submission)
	if err != nil {
		return err
	}
	return site.Redirect(c, "/tasks/"+view.ID.String())
}
