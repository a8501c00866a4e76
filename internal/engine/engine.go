// Package engine does what the core says is due. One worker drives one task, with all its runs,
// until the task parks.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"bridle/db"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/gate"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/model"
	"bridle/internal/run"
)

// An Engine runs this node's workers.
type Engine struct {
	river.WorkerDefaults[journal.Work]

	Journal  *journal.Journal
	Config   *config.Store
	Gate     *gate.Gate
	Models   *model.Client
	Hub      *live.Hub
	Node     *Node
	Log      *slog.Logger
	Spending *Spending
	// Gather finds a run's evidence.
	Gather func(context.Context, Need) run.Gathered

	queue queue
}

// Name implements journal.Host.
func (e *Engine) Name() string { return e.Node.id }

// Accepting implements journal.Host.
func (e *Engine) Accepting() bool {
	return !e.Node.Stopping() && time.Now().Before(e.Node.LeasedUntil())
}

// Drive implements journal.Host. If the worker cannot start or go on, the task is found stranded
// and queued again.
func (e *Engine) Drive(log *journal.Log) { e.newWorker(log).start(nil, nil) }

func (e *Engine) newWorker(log *journal.Log) *worker {
	log.Worked = true
	return &worker{
		Engine: e, log: log, job: journal.Work{Task: log.Task.ID, Epoch: log.Task.Epoch}, fresh: true,
		flights: map[live.StreamKey]*flight{}, voices: map[int]*voice{},
	}
}

// Work implements river.Worker. Of several attempts at one job, only one can claim the task.
func (e *Engine) Work(ctx context.Context, job *river.Job[journal.Work]) error {
	log, err := e.Journal.Open(ctx, job.Args.Task)
	if errors.Is(err, fault.ErrNotFound) || err == nil && (!log.Task.Active || log.Task.Epoch != job.Args.Epoch) {
		return nil
	} else if err != nil {
		return err
	}
	claimed, err := e.Node.queries.TaskClaim(ctx, db.TaskClaimParams{ID: job.Args.Task, Epoch: job.Args.Epoch, Node: &e.Node.id})
	if claimed > 0 {
		e.Drive(log)
	}
	return err
}

// NextRetry implements river.Worker. A task should not sit out River's long back-off.
func (*Engine) NextRetry(*river.Job[journal.Work]) time.Time { return time.Now().Add(2 * time.Second) }
