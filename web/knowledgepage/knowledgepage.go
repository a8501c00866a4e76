// Package knowledgepage serves documents, search, a task's sources, and what is remembered about a person.
package knowledgepage

import (
	"net/http"
	"strings"
	"time"

	"bridle/internal/identity"
	"bridle/internal/knowledge"
	"bridle/web/site"
	"bridle/web/taskpage"
)

const (
	home = "/admin/knowledge"
	// maxUpload bounds all the files of one form.
	maxUpload = 200 << 20
)

type pages struct {
	site      *site.Site
	knowledge *knowledge.Service
}

// Mount adds the pages, and the links to sources on a task's page.
func Mount(s *site.Site, k *knowledge.Service, tasks *taskpage.Pages) {
	p := pages{s, k}
	s.AdminNav(site.NavLink{Label: "Knowledge", Href: home, For: func(by identity.Person) bool { return knowledge.Manages(by, by.Tenant) }})
	s.Get(home, p.list)
	s.Upload(home, maxUpload, p.upload)
	s.Get(home+"/search", p.search)
	s.Get(home+"/:id", p.document)
	s.Upload(home+"/:id", maxUpload, p.uploadVersion)
	s.Post(home+"/:id/access", p.setAccess)
	s.Post(home+"/:id/delete", p.delete)
	s.Post(home+"/:id/versions/:n/delete", p.deleteVersion)

	s.Nav(site.NavLink{Label: "Memory", Href: "/memory"})
	s.Get("/memory", p.memory)
	s.Post("/memory", p.remember)
	s.Post("/memory/:id/delete", p.forget)

	s.Get("/tasks/:id/citations/:ref", p.citation)
	tasks.Conclusion, tasks.Panels = linkCitations, append(tasks.Panels, sourcesPanel)
}

// refusal turns a refusal into words to show beside a form. Any other error is passed on.
func refusal(err error) (status int, problem string, rest error) {
	if err == nil {
		return http.StatusOK, "", nil
	} else if status, problem, ok := site.Refused(err); ok {
		return status, problem, nil
	}
	return 0, "", err
}

// names reads a list that is separated by commas. It is nil for no text.
func names(text string) (list []string) {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			list = append(list, name)
		}
	}
	return list
}

func day(t time.Time) string { return t.UTC().Format("2 Jan 2006") }
