package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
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
	// mostJobs is River's own ceiling for one queue on one node.
	mostJobs = 10_000
)

// A Node is this process among those that share a database: its job client and its lease.
type Node struct {
	// Workers takes the workers of each kind of job, until Start.
	Workers *river.Workers
	Jobs    *river.Client[pgx.Tx]

	id      string
	queries *db.Queries
	log     *slog.Logger

	leased   atomic.Pointer[time.Time]
	working  sync.Map // the ids of the jobs in hand
	stopping chan struct{}
	endChore context.CancelFunc
	chores   sync.WaitGroup
}

// NewNode returns a node that can enqueue jobs, and works none until Start.
func NewNode(pool *pgxpool.Pool, log *slog.Logger) (_ *Node, err error) {
	n := &Node{Workers: river.NewWorkers(), id: rand.Text(), queries: db.New(pool), log: log, stopping: make(chan struct{})}
	n.leased.Store(&time.Time{})
	n.Jobs, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: n.id, Workers: n.Workers, Logger: slog.New(warningsOnly{log.Handler()}),
		Queues:     map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: mostJobs}},
		Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(n.track)},
		JobTimeout: -1, RescueStuckJobsAfter: 365 * 24 * time.Hour,
		FetchCooldown: time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Second, CancelledJobRetentionPeriod: time.Second,
	})
	return n, err
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (n *Node) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	n.working.Store(job.ID, nil)
	defer n.working.Delete(job.ID)
	return work(ctx)
}

// Start takes the lease and begins to work. A node that is alone, as on an embedded database, need
// not wait for the lease of its own earlier life to lapse.
func (n *Node) Start(ctx context.Context, j *journal.Journal, alone bool) error {
	if err := errors.Join(n.queries.NodeDelete(ctx, db.NodeDeleteParams{Everyone: alone}), n.renew(ctx)); err != nil {
		return fmt.Errorf("take a lease: %w", err)
	}
	ctx = context.WithoutCancel(ctx)
	if err := n.Jobs.Start(ctx); err != nil {
		return fmt.Errorf("start the workers: %w", err)
	}
	ctx, n.endChore = context.WithCancel(ctx)
	var steadyFrom atomic.Pointer[time.Time]
	steadyFrom.Store(&time.Time{})
	n.every(ctx, renewEvery, "renew the lease", func() error {
		lapsed := time.Now().After(n.LeasedUntil())
		err := n.renew(ctx)
		if err != nil || lapsed { // after an outage the others' leases have lapsed too: give them time to renew
			steadyFrom.Store(new(time.Now().Add(2 * renewEvery)))
		}
		return err
	})
	n.every(ctx, time.Second, "take over lost jobs", func() error {
		if now := time.Now(); now.Before(*steadyFrom.Load()) || now.After(n.LeasedUntil()) {
			return nil
		}
		return n.reap(ctx, j)
	})
	n.every(ctx, time.Second, "wake tasks", func() error { return n.wakeDue(ctx, j) })
	return nil
}

// every runs a chore now and then at intervals, and logs the first of each run of failures.
func (n *Node) every(ctx context.Context, interval time.Duration, name string, chore func() error) {
	n.chores.Go(func() {
		for failing := false; ; {
			err := chore()
			if err != nil && !failing && ctx.Err() == nil {
				n.log.Warn("could not "+name, "error", err)
			}
			if failing = err != nil; !live.Pause(ctx, interval) {
				return
			}
		}
	})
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
func (n *Node) Stopping() bool {
	select {
	case <-n.stopping:
		return true
	default:
		return false
	}
}

// Stop lets calls in flight finish and hands the tasks to other nodes. If ctx ends first, the calls are cut off.
func (n *Node) Stop(ctx context.Context) {
	if n.endChore == nil {
		return
	}
	// River is told first, so that it does not fetch again what its own workers hand over.
	signal := time.AfterFunc(5*time.Millisecond, func() { close(n.stopping) })
	defer signal.Stop()
	gaveUp := n.Jobs.Stop(ctx) != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseLife/2)
	defer cancel()
	if gaveUp {
		_ = n.Jobs.StopAndCancel(ctx) // whatever is left is taken over like a dead node's
	}
	n.endChore()
	n.chores.Wait()
	_ = n.queries.NodeDelete(ctx, db.NodeDeleteParams{ID: n.id}) // else it lapses
}
