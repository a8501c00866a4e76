package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"bridle/db"
	"bridle/internal/journal"
	"bridle/internal/live"
)

// River rescues a dead node's job by its age alone, so no setting gives both a quick takeover and
// long calls. Each node holds a lease instead.
const (
	leaseLife  = 10 * time.Second
	renewEvery = 2 * time.Second
	mostJobs   = 1000
)

// A Node is this process among those that share a database: its job client and its lease.
type Node struct {
	// Workers takes the workers of each kind of job, until Start.
	Workers *river.Workers
	Jobs    *river.Client[pgx.Tx]

	id      string
	queries *db.Queries
	log     *slog.Logger

	leased atomic.Pointer[time.Time]
	// serving ends when the node begins to stop.
	serving context.Context //nolint:containedctx // thousands of workers heed it with no goroutine
	stop    context.CancelFunc
	// resumed is closed once the installation is known not to be paused.
	resumed chan struct{}
	// life ends when the node gives up on whatever is still in flight.
	life            context.Context //nolint:containedctx // workers outlive the requests that start them
	end             context.CancelFunc
	workers, chores sync.WaitGroup

	// starting keeps River from being started while, or after, it is stopped.
	starting sync.Mutex

	mu sync.Mutex
	// The jobs and tasks in hand.
	jobs  map[int64]bool
	tasks map[journal.Work]bool
}

// NewNode returns a node that can enqueue jobs, and works none until Start.
func NewNode(pool *pgxpool.Pool, log *slog.Logger) (_ *Node, err error) {
	n := &Node{
		Workers: river.NewWorkers(), id: rand.Text(), queries: db.New(pool), log: log, resumed: make(chan struct{}),
		jobs: map[int64]bool{}, tasks: map[journal.Work]bool{},
	}
	n.serving, n.stop = context.WithCancel(context.Background())
	n.leased.Store(&time.Time{})
	n.Jobs, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: n.id, Workers: n.Workers, Logger: slog.New(warningsOnly{log.Handler()}),
		Queues:     map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: mostJobs}},
		Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(n.track)},
		JobTimeout: -1, RescueStuckJobsAfter: 365 * 24 * time.Hour,
		FetchCooldown: 5 * time.Millisecond, FetchPollInterval: 500 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Second, CancelledJobRetentionPeriod: time.Second,
	})
	return n, err
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (n *Node) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	n.mu.Lock()
	n.jobs[job.ID] = true
	n.mu.Unlock()
	defer func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.jobs, job.ID)
	}()
	return work(ctx)
}

// hold notes a task as in hand, and Stop waits until it is released. A node that is stopping holds no
// more, and the task is taken over when the lease is given back.
func (n *Node) hold(task journal.Work) (_ context.Context, release func(), held bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.Stopping() {
		return nil, nil, false
	}
	n.tasks[task] = true
	n.workers.Add(1)
	return pprof.WithLabels(n.life, pprof.Labels("task", task.Task.String())), func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.tasks, task)
		n.workers.Done()
	}, true
}

// Start takes the lease and begins to work. A node that is alone, as on an embedded database, need
// not wait for the lease of its own earlier life to lapse.
func (n *Node) Start(ctx context.Context, j *journal.Journal, alone bool) error {
	n.life, n.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := errors.Join(n.queries.NodeDelete(ctx, db.NodeDeleteParams{Everyone: alone}), n.renew(ctx)); err != nil {
		return fmt.Errorf("take a lease: %w", err)
	}
	ctx = n.life
	if err := n.resume(ctx); err != nil {
		return fmt.Errorf("start the workers: %w", err)
	}
	n.every(ctx, time.Second, "resume", n.resume)
	var steadyFrom atomic.Pointer[time.Time]
	steadyFrom.Store(&time.Time{})
	n.every(ctx, renewEvery, "renew the lease", func(ctx context.Context) error {
		lapsed := time.Now().After(n.LeasedUntil())
		err := n.renew(ctx)
		if err != nil || lapsed { // after an outage the others' leases have lapsed too: give them time to renew
			steadyFrom.Store(new(time.Now().Add(2 * renewEvery)))
		}
		return err
	})
	n.every(ctx, time.Second, "take over stranded work", func(ctx context.Context) error {
		if now := time.Now(); n.Paused() || now.Before(*steadyFrom.Load()) || now.After(n.LeasedUntil()) {
			return nil
		}
		return n.reap(ctx, j)
	})
	n.every(ctx, time.Second, "wake tasks", func(ctx context.Context) error {
		if n.Paused() {
			return nil
		}
		return n.wakeDue(ctx, j)
	})
	return nil
}

func (n *Node) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	n.chores.Go(func() { live.Every(ctx, interval, n.log, name, chore) })
}

func (n *Node) renew(ctx context.Context) error {
	// Counted from before the statement, so this node's lease ends before anyone else thinks it has.
	until := time.Now().Add(leaseLife - time.Second)
	ctx, cancel := context.WithTimeout(ctx, leaseLife/2)
	defer cancel()
	err := n.queries.NodeRenew(ctx, db.NodeRenewParams{ID: n.id, Seconds: leaseLife.Seconds()})
	if err == nil {
		n.leased.Store(&until)
	}
	return err
}

// LeasedUntil is the time before which no other node takes this one's tasks.
func (n *Node) LeasedUntil() time.Time { return *n.leased.Load() }

// Stopping reports whether Stop has been called.
func (n *Node) Stopping() bool { return n.serving.Err() != nil }

// Stop lets calls in flight finish and hands the tasks to other nodes. If ctx ends first, the calls are cut off.
func (n *Node) Stop(ctx context.Context) {
	if n.end == nil {
		return
	}
	defer context.AfterFunc(ctx, n.end)()
	n.starting.Lock() // for good
	// River first, so that it does not fetch again what this node's workers hand over.
	_ = n.Jobs.Stop(ctx) // a job that is cut off is released like a dead node's
	n.mu.Lock()
	n.stop()
	n.mu.Unlock()
	n.workers.Wait()
	n.end()
	n.chores.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseLife/2)
	defer cancel()
	_ = n.queries.NodeDelete(ctx, db.NodeDeleteParams{ID: n.id}) // else it lapses
}
