package app

import (
	"context"

	"bridle/web/accountpage"
	"bridle/web/api"
)

type peopleArea struct{}

// openPeople wires sign-in providers, people's admin and the audit log.
func (a *App) openPeople(context.Context) error {
	api.People(a.Site, a.People)
	accountpage.Mount(a.Site)
	return nil
}
