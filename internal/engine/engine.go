// Package engine does what the core says is due. One worker drives one task, with all its runs,
// until the task parks.
package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"bridle/internal/config"
	"bridle/internal/gate"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/model"
)

// An Engine is River's worker for tasks.
type Engine struct {
	river.WorkerDefaults[journal.Work]

	Journal *journal.Journal
	Config  *config.Store
	Gate    *gate.Gate
	Models  *model.Client
	Hub     *live.Hub
	Node    *Node
	Log     *slog.Logger
}

// Work implements river.Worker.
func (e *Engine) Work(ctx context.Context, job *river.Job[journal.Work]) error {
	w := &worker{Engine: e, job: job.Args, flights: map[live.StreamKey]*flight{}, arrivals: make(chan arrival), voices: map[int]*voice{}}
	return w.work(ctx)
}

// NextRetry implements river.Worker. A task should not sit out River's long back-off.
func (*Engine) NextRetry(*river.Job[journal.Work]) time.Time { return time.Now().Add(2 * time.Second) }
