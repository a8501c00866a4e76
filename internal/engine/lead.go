package engine

import (
	"context"

	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/run"
)

// Lead implements journal.Host. A request under a limit on concurrency is left to the worker, which can wait.
func (e *Engine) Lead(ctx context.Context, log *journal.Log) (then func(committed bool)) {
	defer func() {
		if cause := recover(); cause != nil { // the worker will meet the same bug, and conclude the task
			e.Log.Error("a first request could not be made", "task", log.Task.ID, "boundary", fault.Harness, "error", cause)
		}
	}()
	w := e.newWorker(log)
	w.prepareFacts(ctx)
	g, due := run.Next(log.Task, log.Facts).(run.Generate)
	if !due || e.Node.Paused() {
		return nil
	} else if _, _, limited := w.limits(g); limited {
		return nil
	}
	request := w.generation(g)
	if request == nil {
		return nil
	}
	w.fresh = false
	// The worker's first turn will commit nothing, so only a hint can tell it of a cancel that came at once.
	input, unwatch := e.Hub.Watch(live.Input(w.job.Task))
	return func(committed bool) {
		defer unwatch()
		if committed {
			w.start(request, input)
		}
	}
}
