// Package engine carries out what package run says is due. One worker, on one goroutine, drives one task with all its runs. When
// the task can only wait, as for a person, the worker records that and ends: the task is then "parked".
package engine

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"bridle/db"
	"bridle/internal/config"
	"bridle/internal/journal"
	"bridle/internal/knowledge"
	"bridle/internal/live"
	"bridle/internal/model"
	"bridle/internal/projection"
	"bridle/internal/quota"
	"bridle/internal/run"
	"bridle/internal/tool"
)

// A Node is this process, as far as a worker must know it.
type Node interface {
	ID() string
	// LeasedUntil is the time before which no other node takes this one's tasks.
	LeasedUntil() time.Time
	// Accepting reports whether the node takes tasks now.
	Accepting() bool
	// Stopping is closed when tasks should be handed over.
	Stopping() <-chan struct{}
	// Work runs a task's worker on a new goroutine, unless the node is stopping.
	Work(task projection.Work, work func(context.Context)) bool
	// Go runs what may outlive a worker, until the node stops.
	Go(func(context.Context))
}

// A Gate invokes committed intents.
type Gate interface {
	Invoke(context.Context, journal.Intent) tool.Response
}

// Models encodes and sends model requests.
type Models interface {
	NewEncoder() *model.Encoder
	Complete(context.Context, *model.Request) (*run.Replied, *run.ModelError)
}

// Parts are what an Engine is made of.
type Parts struct {
	Node     Node
	Journal  *journal.Journal
	Queries  *db.Queries
	Config   *config.Store
	Hub      *live.Hub
	Gate     Gate
	Models   Models
	Spending *quota.Spending
	Lines    *quota.Lines
	Memory   *quota.Memory
	Disk     quota.Disk
	Log      *slog.Logger
	// Gather finds a run's evidence.
	Gather func(context.Context, knowledge.Need) run.Gathered
}

// An Engine runs this node's workers.
type Engine struct {
	river.WorkerDefaults[projection.Work]
	Parts

	queue quota.Queue
	busy  quota.Busy
	// results bounds how many large results are in memory at once.
	results  *quota.Slots
	suspects *semaphore.Weighted
	scripts  scriptRoom
	// roomSeen is when the disk last had room.
	roomSeen atomic.Pointer[time.Time]
}

// New returns an Engine with no workers.
func New(parts Parts) *Engine {
	return &Engine{Parts: parts, results: parts.Memory.NewSlots(), suspects: semaphore.NewWeighted(suspectRoom), scripts: newScriptRoom(parts.Memory.Limit)}
}

// Room refuses a new task while the node is short of memory or disk.
func (e *Engine) Room() error {
	if e.Memory.Above(quota.Serving) {
		return quota.ErrMemory
	}
	return e.Disk.Check(0)
}

// Start commits a new task and gives it a worker, here if this node takes tasks. The log is then the worker's.
func (e *Engine) Start(ctx context.Context, log *journal.Log, also ...journal.Projection) error {
	here := e.queueHere(log)
	if _, err := e.Journal.Append(ctx, log, also...); err != nil || !here {
		return err
	}
	e.work(log, projection.Work{Task: log.Task.ID, Epoch: log.Task.Epoch})
	return nil
}

// Update is Journal.Update, except that a parked task gets its new worker on this node, which already holds the log.
func (e *Engine) Update(ctx context.Context, task uuid.UUID, decide func(*journal.Log) error, also ...journal.Projection) error {
	var here bool
	log, err := e.Journal.Update(ctx, task, func(l *journal.Log) error {
		err := decide(l)
		here = err == nil && len(l.Staged()) > 0 && !l.Task.Active && e.queueHere(l)
		return err
	}, also...)
	if err == nil && here {
		e.work(log, projection.Work{Task: task, Epoch: log.Task.Epoch})
	}
	return err
}

// queueHere hands a task to this node if it can take it, and else to any.
func (e *Engine) queueHere(log *journal.Log) bool {
	queued := &run.Queued{Why: run.WakeInput}
	if e.Node.Accepting() {
		queued.Node = e.Node.ID()
	}
	log.Add(run.Record{Event: queued})
	return queued.Node != ""
}

// Work implements river.Worker. Of several attempts at one job, only one can claim the task.
func (e *Engine) Work(ctx context.Context, job *river.Job[projection.Work]) error {
	work := job.Args
	if !e.suspects.TryAcquire(suspicion(work)) {
		return river.JobSnooze(time.Second)
	}
	claimed, err := e.Queries.TaskClaim(ctx, db.TaskClaimParams{ID: work.Task, Epoch: work.Epoch, Node: new(e.Node.ID())})
	if claimed == 0 || !e.work(e.Journal.Unread(work.Task), work) {
		e.suspects.Release(suspicion(work))
	}
	return err
}

// NextRetry implements river.Worker. River's own back-off would keep a task waiting too long.
func (*Engine) NextRetry(*river.Job[projection.Work]) time.Time {
	return time.Now().Add(2 * time.Second)
}

// work starts a worker. If it cannot start or go on, the cluster later finds the task without one and queues it again.
func (e *Engine) work(log *journal.Log, work projection.Work) bool {
	return e.Node.Work(work, func(ctx context.Context) {
		defer e.watchSuspect(ctx, work)()
		w := e.newWorker(log, work)
		w.end(ctx, w.loop(ctx))
	})
}
