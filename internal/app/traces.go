package app

import (
	"context"

	"github.com/google/uuid"

	"bridle/internal/trace"
	"bridle/internal/trace/telemetry"
	"bridle/web/api"
	"bridle/web/overviewpage"
	"bridle/web/tracepage"
)

type tracesArea struct {
	Traces *trace.Service
}

// openTraces wires the trace explorer, telemetry and erasure.
func (a *App) openTraces(ctx context.Context) error {
	observer, err := telemetry.Open(ctx, a.Log)
	if err != nil {
		return err
	}
	a.onClose(observer.Close)
	a.Traces = &trace.Service{
		Pool: a.Pool, Journal: a.Journal, Config: a.Config, People: a.People, Hub: a.Hub, Log: a.Log, Observe: observer.Observe,
		RemoveFiles: func(task uuid.UUID) error { return a.Bench.Store.Of(task).Erase() },
	}
	a.Journal.Project(trace.Backlog)
	a.whileRunning(a.Traces.Index)
	a.whileRunning(func(ctx context.Context) { a.Traces.Retain(ctx, a.Node.Paused) })
	api.Traces(a.Site, a.Traces)
	api.Follow(a.Site, a.Tasks, a.Traces)
	tracepage.Mount(a.Site, a.Traces)
	overviewpage.Mount(a.Site, a.Traces)
	return nil
}
