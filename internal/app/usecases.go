package app

import (
	"context"

	"bridle/internal/admin"
	"bridle/internal/config"
	"bridle/internal/erasure"
	"bridle/internal/inbox"
	"bridle/internal/people"
	"bridle/internal/playbook"
	"bridle/internal/scenario"
	"bridle/internal/schedule"
	"bridle/internal/slackapp"
	"bridle/internal/task"
	"bridle/internal/trace"
	"bridle/internal/trace/telemetry"
	"bridle/internal/trigger"
)

// UseCases are what people ask for, by any page, API or command.
type UseCases struct {
	Tasks     *task.Service
	Inbox     *inbox.Service
	People    *people.Service
	Admin     *admin.Service
	Traces    *trace.Service
	Erasure   *erasure.Service
	Schedules *schedule.Service
	Playbooks *playbook.Service
	Triggers  *trigger.Service
	Slack     *slackapp.Service
	Scenarios *scenario.Service
}

func (a *App) openUseCases(ctx context.Context) error {
	observer, err := telemetry.Open(ctx, a.Log)
	if err != nil {
		return err
	}
	a.onClose(observer.Close)
	requirements := &scenario.Requirements{Pool: a.Pool, Queries: a.queries, Config: a.Config}
	a.Tasks = &task.Service{Queries: a.queries, Journal: a.Journal, Config: a.Config, Hub: a.Hub, Engine: a.Engine, Workspaces: a.Files}
	a.Inbox = &inbox.Service{Queries: a.queries, Journal: a.Journal, Config: a.Config, Engine: a.Engine}
	a.People = &people.Service{Pool: a.Pool, Config: a.Config, Keys: a.Keys, Box: a.Box, Hub: a.Hub, PublicURL: a.PublicURL, AdminToken: a.AdminToken}
	a.Admin = &admin.Service{Config: a.Config, Sources: a.sources, OAuth: a.oauth, Credentials: a.credentials, Hub: a.Hub, Log: a.Log, Queries: a.queries, Guard: requirements}
	a.Config.Followers = []config.Follower{a.credentials.Follow, scenario.Follow}
	a.Config.Watcher = playbook.EndChanged
	a.Traces = &trace.Service{Pool: a.Pool, Journal: a.Journal, Config: a.Config, Log: a.Log, Observe: observer.Observe}
	a.Erasure = &erasure.Service{
		Pool: a.Pool, Journal: a.Journal, Config: a.Config, People: a.People, Traces: a.Traces, Workspaces: a.Files, Disk: a.disk, Hub: a.Hub, Log: a.Log,
	}
	a.Schedules = &schedule.Service{Queries: a.queries, Config: a.Config, Tasks: a.Tasks, Log: a.Log}
	a.Playbooks = &playbook.Service{Queries: a.queries, Config: a.Config, Engine: a.Engine, Tasks: a.Tasks, Hub: a.Hub, Log: a.Log}
	a.Triggers = &trigger.Service{Queries: a.queries, Config: a.Config, Tasks: a.Tasks, Log: a.Log}
	a.Slack = &slackapp.Service{
		Pool: a.Pool, Queries: a.queries, Config: a.Config, Journal: a.Journal, Hub: a.Hub, Tasks: a.Tasks, Inbox: a.Inbox, People: a.People, Log: a.Log, SiteURL: a.PublicURL,
	}
	a.Scenarios = &scenario.Service{Requirements: requirements, Jobs: a.Node.Jobs, Journal: a.Journal, Admin: a.Admin, Engine: a.Engine, Hub: a.Hub}
	return a.People.Open(ctx)
}
