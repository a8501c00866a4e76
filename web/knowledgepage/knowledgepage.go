// Package knowledgepage serves documents, search, a task's sources, and what is remembered about a person.
package knowledgepage

import (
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

func day(t time.Time) string { return t.UTC().Format("2 Jan 2006") }
