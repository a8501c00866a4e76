// Package playbookpage serves the forms that run a playbook, make one from a task, and edit one.
package playbookpage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/playbook"
	"bridle/internal/spec"
	"bridle/internal/task"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
	"bridle/web/adminpage"
	"bridle/web/site"
	"bridle/web/taskpage"
	"bridle/web/ui"
)

type pages struct {
	*site.Site
	playbooks *playbook.Service
	admin     *admin.Service
}

// Mount adds the pages.
func Mount(s *site.Site, playbooks *playbook.Service, operator *admin.Service) {
	p := pages{s, playbooks, operator}
	s.Get("/playbooks/:name", p.show)
	s.Post("/playbooks/:name", p.start)
	s.Get("/tasks/:id/playbook", p.draft)
	s.Post("/tasks/:id/playbook", p.save)
	section().Mount(s, operator)
}

func (p pages) find(c echo.Context, by identity.Person) (task.Playbook, error) {
	all, err := p.playbooks.Tasks.Playbooks(c.Request().Context(), by)
	if i := slices.IndexFunc(all, func(p task.Playbook) bool { return p.Name == c.Param("name") }); i >= 0 {
		return all[i], nil
	}
	return task.Playbook{}, cmp.Or(err, fault.NotFound("playbook"))
}

func (p pages) show(c echo.Context, by identity.Person) error {
	found, err := p.find(c, by)
	if err != nil {
		return err
	}
	return p.Page(c, ui.Page{Title: found.Name}, runPage(found, inputFields(found.Input), by.IsOperator(), c.QueryParams().Has("saved")))
}

func (p pages) start(c echo.Context, by identity.Person) error {
	found, err := p.find(c, by)
	if err != nil {
		return err
	}
	input := value.Object{}
	for _, field := range inputFields(found.Input) {
		if err := field.read(c.FormValue(field.Name), input); err != nil {
			return err
		}
	}
	started, err := p.playbooks.Tasks.Submit(c.Request().Context(), by, task.Submission{
		Playbook: found.Name, Input: value.Encode(input), DryRun: c.FormValue("dry_run") != "", Origin: "web", Zone: taskpage.KnownZone(c.FormValue("zone")),
	})
	if err != nil {
		return err
	}
	return site.Redirect(c, "/tasks/"+started.ID.String())
}

func (p pages) draft(c echo.Context, by identity.Person) error {
	draft, err := p.playbooks.Draft(c.Request().Context(), by, site.ID(c.Param("id")))
	if err != nil {
		return err
	}
	return p.Page(c, ui.Page{Title: "Save as playbook"}, draftPage(c.Request().URL.Path, draft))
}

func (p pages) save(c echo.Context, by identity.Person) error {
	ctx := c.Request().Context()
	draft, err := p.playbooks.Draft(ctx, by, site.ID(c.Param("id")))
	if err != nil {
		return err
	}
	names := make([]string, len(draft.Values))
	for i := range names {
		if c.FormValue(fmt.Sprint("ask-", i)) != "" {
			names[i] = cmp.Or(strings.TrimSpace(c.FormValue(fmt.Sprint("input-", i))), inputName(draft.Values[i]))
		}
	}
	made, err := draft.WithInputs(names)
	if err != nil {
		return err
	}
	made.Name, made.Description = strings.TrimSpace(c.FormValue("name")), strings.TrimSpace(c.FormValue("description"))
	now, err := p.admin.Live(ctx, by)
	if err != nil {
		return err
	} else if _, taken := spec.Find(now.Document.Playbooks, made.Name); taken {
		return fault.Conflict("There is already a playbook named %s.", made.Name)
	}
	if _, err := p.admin.Apply(ctx, by, spec.Change{From: now.Revision, Put: spec.Document{Playbooks: []spec.Playbook{made}}}); err != nil {
		return err
	}
	if !now.Agent(made.Agent).Serves(by.Tenant) || !by.Meets(now.Agent(made.Agent).Roles) {
		return site.Redirect(c, adminpage.EditPath("playbooks", made.Name)+"&saved")
	}
	return site.Redirect(c, taskpage.PlaybookPath(made.Name)+"?saved")
}

var notInName = regexp.MustCompile(`\W+`)

func inputName(v playbook.DraftValue) string { return notInName.ReplaceAllString(v.Argument, "_") }

func stepsText(p spec.Playbook) string {
	text, _ := yamldoc.Encode(p.Steps) // they were made of JSON
	return string(text)
}
