package app

import (
	"context"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/web/adminpage"
	"bridle/web/api"
)

type adaptersArea struct {
	workbench *admin.Workbench
}

// openAdapters wires the adapter editor, model tests and the configuration's history.
func (a *App) openAdapters(context.Context) error {
	queries := db.New(a.Pool)
	a.Gate.Queries = queries
	a.workbench = &admin.Workbench{Admin: a.Admin, Queries: queries, Journal: a.Journal, Models: a.Engine.Models}
	history := &admin.History{Admin: a.Admin, Queries: queries}
	api.Workbench(a.Site, a.workbench)
	api.Revisions(a.Site, history)
	adminpage.MountTools(a.Site, a.workbench)
	adminpage.MountModels(a.Site, a.workbench)
	adminpage.MountHistory(a.Site, history)
	return nil
}
