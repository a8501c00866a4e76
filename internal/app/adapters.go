package app

import (
	"context"

	"bridle/db"
	"bridle/web/adminpage"
)

type adaptersArea struct{}

// openAdapters wires the adapter editor, model tests and the configuration's history.
func (a *App) openAdapters(context.Context) error {
	a.Gate.Queries = db.New(a.Pool)
	adminpage.Tools().Mount(a.Site, a.Admin)
	adminpage.Models().Mount(a.Site, a.Admin)
	return nil
}
