package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"bridle/db"
	"bridle/internal/config"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/run"
)

// ErrStale means that the log or the facts changed after the staged events were decided. Nothing
// was written: Sync, and decide again.
var ErrStale = errors.New("the task has changed")

// A Journal reads and appends to tasks' logs.
type Journal struct {
	pool    *pgxpool.Pool
	queries *db.Queries
	jobs    *river.Client[pgx.Tx]
	config  *config.Store
	hub     *live.Hub
	group   group

	host        Host
	projections []Projection
}

// NewJournal returns a Journal that keeps the tasks and approvals tables.
func NewJournal(pool *pgxpool.Pool, jobs *river.Client[pgx.Tx], config *config.Store, hub *live.Hub) *Journal {
	queries := db.New(pool)
	return &Journal{pool: pool, queries: queries, jobs: jobs, config: config, hub: hub, group: group{queries: queries}, projections: []Projection{projectTask}}
}

// Project adds a projection to every commit. Call it before any work starts.
func (j *Journal) Project(p Projection) { j.projections = append(j.projections, p) }

// HostOn names the node that takes woken tasks. Call it before any work starts.
func (j *Journal) HostOn(host Host) { j.host = host }

// Append commits the staged events with their projections, and those given here, or nothing. After
// any error but ErrStale it can be called again, and will not commit twice.
func (j *Journal) Append(ctx context.Context, l *Log, also ...Projection) ([]Intent, error) {
	events, err := encode(l.Staged())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnrecordable, err)
	}
	row := db.CommitAppendParams{Task: l.Task.ID, Seq: l.committed + 1, Format: format, At: l.Task.Now, Stamp: l.stamp, Events: events}
	commit := &Commit{Task: l.Task, Facts: l.Facts, Records: l.Staged(), History: l.Records, wasDelayed: l.delayed, topics: []live.Topic{live.Log(l.Task.ID)}}
	if j.host != nil && j.host.Accepting() {
		commit.host = j.host
	}
	commit.Queries = db.New(&commit.batch)
	_ = commit.Queries.CommitAppend(ctx, row) // queuing cannot fail
	for _, project := range append(j.projections[:len(j.projections):len(j.projections)], also...) {
		if err := project(ctx, commit); err != nil {
			return nil, err
		}
	}

	err = j.write(ctx, commit, row)
	if errors.Is(err, ErrStale) && bytes.Equal(l.doubted, events) {
		err = j.findOwn(ctx, row)
	}
	if err != nil {
		l.doubted = events
		return nil, err
	}
	intents := l.intents()
	l.committed, l.doubted, l.delayed = len(l.Records), nil, l.Task.Delay() != ""
	j.hub.Publish(commit.topics...)
	if commit.hosted {
		j.host.Drive(l.fork())
	}
	return intents, nil
}

// ErrUnrecordable means that trying again cannot help.
var ErrUnrecordable = errors.New("the events cannot be recorded")

func (j *Journal) write(ctx context.Context, c *Commit, row db.CommitAppendParams) (err error) {
	switch {
	case len(c.jobs) > 0:
		err = pgx.BeginFunc(ctx, j.pool, func(tx pgx.Tx) error {
			if err := tx.SendBatch(ctx, &c.batch.Batch).Close(); err != nil {
				return err
			}
			_, err := j.jobs.InsertManyTx(ctx, tx, c.jobs)
			return err
		})
	case c.batch.Len() > 1 || len(row.Events) > groupBytes:
		err = j.pool.SendBatch(ctx, &c.batch.Batch).Close() // a batch is one transaction
	default:
		return j.group.insert(ctx, row)
	}
	return asStale(err)
}

// asStale recognises the refusal of a commit's own row.
func asStale(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.TableName == "commits" {
		return ErrStale
	}
	return err
}

// findOwn tells a rival's commit from this one, arrived after all.
func (j *Journal) findOwn(ctx context.Context, row db.CommitAppendParams) error {
	found, err := j.queries.CommitGet(ctx, db.CommitGetParams{Task: row.Task, Seq: row.Seq})
	if postgres.NoRow(err) || err == nil && (!found.At.Equal(row.At) || !bytes.Equal(found.Events, row.Events)) {
		return ErrStale
	}
	return err
}

// Update is how anyone but a task's worker appends. decide stages events on the log as it stands,
// and is called again if another writer was faster. A parked task is then given a worker.
func (j *Journal) Update(ctx context.Context, task uuid.UUID, decide func(*Log) error) (*Log, error) {
	l := &Log{Task: &run.Task{ID: task}}
	for {
		if err := j.Sync(ctx, l); err != nil {
			return nil, err
		}
		wasActive := l.Task.Active
		if err := decide(l); err != nil || len(l.Staged()) == 0 {
			return l, err
		}
		if !wasActive && !l.Task.Active {
			l.Add(run.Record{Event: &run.Queued{Why: run.WakeInput}})
		}
		if _, err := j.Append(ctx, l); !errors.Is(err, ErrStale) {
			if wasActive {
				j.hub.Publish(live.Input(task))
			}
			return l, err
		}
	}
}
