package app

import (
	"context"

	"github.com/riverqueue/river"

	"bridle/db"
	"bridle/internal/scenario"
	"bridle/web/api"
	"bridle/web/scenariopage"
)

type scenariosArea struct {
	Scenarios *scenario.Service
}

// openScenarios wires scenarios.
func (a *App) openScenarios(context.Context) error {
	a.Scenarios = &scenario.Service{Pool: a.Pool, Queries: db.New(a.Pool), Jobs: a.Node.Jobs, Journal: a.Journal, Config: a.Config, Admin: a.Admin, Hub: a.Hub}
	a.Gate.Fixtures, a.Admin.Guard = a.Scenarios.Fixtures, a.Scenarios.Guard
	a.Journal.Project(scenario.Project)
	river.AddWorker(a.Node.Workers, a.Scenarios)
	api.Evaluations(a.Site, a.Scenarios, a.PublicURL)
	api.Scenarios(a.Site, a.Scenarios)
	api.Drafts(a.Site, a.Scenarios)
	scenariopage.Mount(a.Site, a.Scenarios)
	return nil
}
