package app

import (
	"context"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/deliver"
	"bridle/internal/schedule"
	"bridle/web/api"
	"bridle/web/deliverypage"
	"bridle/web/mcpface"
)

type deliveryArea struct {
	Schedules *schedule.Service

	signer deliver.Signer
}

// openDelivery wires destinations, schedules, the other ways in, and the pause after a restore.
func (a *App) openDelivery(context.Context) error {
	queries := db.New(a.Pool)
	a.Journal.Project(deliver.Outbox)
	courier := &deliver.Courier{Queries: queries, Config: a.Config, Hub: a.Hub, Signer: a.signer, Log: a.Log, SiteURL: a.PublicURL}
	a.onceResumed(courier.Run)
	deliveries := &admin.Deliveries{Pool: a.Pool, Config: a.Config, Journal: a.Journal, Hub: a.Hub, Signer: a.signer}
	api.Deliveries(a.Site, deliveries)
	deliverypage.Mount(a.Site, a.Admin, deliveries, a.TaskPages)

	a.Schedules = &schedule.Service{Queries: queries, Config: a.Config, Tasks: a.Tasks, Log: a.Log}
	a.onceResumed(a.Schedules.Run)
	api.Schedules(a.Site, a.Schedules)
	deliverypage.Schedules(a.Schedules).Mount(a.Site, a.Admin)

	mcpface.Mount(a.Site, a.Tasks, a.PublicURL)

	restoration := &admin.Restoration{Pool: a.Pool, Journal: a.Journal}
	api.Restoration(a.Site, restoration)
	deliverypage.MountPause(a.Site, restoration, a.Node.Paused)
	return nil
}

// onceResumed is whileRunning for work that a restored copy must not do until an admin resumes it.
func (a *App) onceResumed(work func(context.Context)) {
	a.whileRunning(func(ctx context.Context) {
		select {
		case <-a.Node.Resumed():
			work(ctx)
		case <-ctx.Done():
		}
	})
}
