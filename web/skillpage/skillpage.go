// Package skillpage serves the admin's pages of skills and repositories.
package skillpage

import (
	"context"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/admin/install"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/skill"
	"bridle/internal/spec"
	"bridle/web/adminpage"
	"bridle/web/site"
	"bridle/web/ui"
)

const installPath = "/admin/skills/install"

// Mount adds the pages. noSandbox says why commands cannot run, if they cannot.
func Mount(s *site.Site, operator *admin.Service, installer *install.Service, noSandbox string) {
	skills(noSandbox).Mount(s, operator)
	repositories().Mount(s, operator)
	page := ui.Page{Title: "Install skills", Admin: true}
	s.Get(installPath, func(c echo.Context, by identity.Person) error {
		if err := admin.Authorize(by); err != nil {
			return err
		}
		return s.Page(c, page, installForm())
	})
	s.Upload(installPath, skill.MaxBytes, func(c echo.Context, by identity.Person) error {
		from, err := sourceOf(c)
		if err != nil {
			return err
		}
		done, err := installer.Install(c.Request().Context(), by, from)
		if err != nil {
			return err
		}
		return s.Page(c, page, installed(done))
	})
}

func sourceOf(c echo.Context) (install.SkillSource, error) {
	files, err := site.Files(c, "archive")
	from := install.SkillSource{Source: c.FormValue("source"), Settings: map[string]string{}}
	if len(files) > 0 {
		from.Source, from.Archive = files[0].Name, files[0].Content
	}
	for line := range strings.Lines(c.FormValue("settings")) {
		if name, content, ok := strings.Cut(line, "="); ok {
			from.Settings[strings.TrimSpace(name)] = strings.TrimSpace(content)
		} else if strings.TrimSpace(line) != "" {
			return from, fault.Invalid("Nothing was installed. Give each setting as NAME=VALUE.")
		}
	}
	return from, err
}

func skills(noSandbox string) adminpage.Section {
	return adminpage.Section{
		Name: "skills", Title: "Skills", Noun: "skill", Actions: installLink(),
		About: "Instructions and files that agents load on demand. Those written for Claude Code work as they are.",
		Fields: func(*spec.Config) []adminpage.Field {
			return []adminpage.Field{
				adminpage.NewField(adminpage.Line, "name", "Name", "A person starts it with /name.").Like("release-notes").Needed(),
				adminpage.NewField(adminpage.Prose, "description", "Description", "Agents read this to decide when to load it.").Needed(),
				adminpage.NewField(adminpage.Prose, "instructions", "Instructions", "Only for a skill that is written here. An installed one has its own files."),
			}
		},
		List: adminpage.FromConfig(func(now *spec.Config) templ.Component { return skillList(now, noSandbox) }),
		Detail: func(_ context.Context, _ identity.Person, now *spec.Config, key string) (templ.Component, error) {
			s, _ := spec.Find(now.Document.Skills, key)
			return skillDetail(now, s), nil
		},
	}
}

func repositories() adminpage.Section {
	return adminpage.Section{
		Name: "repositories", Title: "Repositories", Noun: "repository", About: "Git repositories that an agent's workspace can start from, and push to.",
		Fields: func(*spec.Config) []adminpage.Field {
			return []adminpage.Field{
				adminpage.NewField(adminpage.Line, "name", "Name", "").Like("website").Needed(),
				adminpage.NewField(adminpage.Line, "url", "Address", "An https or ssh address, or a path on the server.").Like("https://git.example.com/team/website.git").Needed(),
				adminpage.NewField(adminpage.Line, "branch", "Branch to start from", "Empty is the repository's default."),
				adminpage.NewField(adminpage.Line, "username", "Username", "").Like("git"),
				adminpage.NewField(adminpage.Secret, "token", "Token", "Stored encrypted. It never enters the sandbox."),
			}
		},
		List: adminpage.FromConfig(repositoryList),
	}
}
