package app

import (
	"context"

	"bridle/web/adminpage"
)

type adaptersArea struct{}

// openAdapters wires the adapter editor, model tests and the configuration's history.
func (a *App) openAdapters(context.Context) error {
	adminpage.Tools().Mount(a.Site, a.Admin)
	adminpage.Models().Mount(a.Site, a.Admin)
	return nil
}
