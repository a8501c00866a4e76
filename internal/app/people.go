package app

import (
	"context"

	"bridle/internal/people"
	"bridle/web/accountpage"
	"bridle/web/api"
	"bridle/web/peoplepage"
)

// openPeople wires sign-in providers, people's admin and the audit log.
func (a *App) openPeople(context.Context) error {
	a.People.Config, a.People.Keys, a.People.Hub, a.People.PublicURL = a.Config, a.Keys, a.Hub, a.PublicURL
	a.Journal.Project(people.AuditCalls)
	a.whileRunning(func(ctx context.Context) { a.People.WatchKeys(ctx, a.Log) })
	api.People(a.Site, a.People)
	accountpage.Mount(a.Site)
	peoplepage.Mount(a.Site, a.Admin)
	return nil
}
