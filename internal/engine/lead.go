package engine

import (
	"context"

	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/run"
)

// Lead implements journal.Host. A request under a limit on concurrency is left to the worker, which can wait.
func (e *Engine) Lead(ctx context.Context, log *journal.Log) (then func(committed bool)) {
	defer func() { _ = recover() }() // the worker will meet the same bug, and conclude the task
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
	missed := func() bool {
		unwatch()
		return len(input) > 0
	}
	return func(committed bool) {
		if committed {
			w.start(request, missed)
		} else {
			unwatch()
		}
	}
}
