package journal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"bridle/db"
	"bridle/internal/config"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/quota"
	"bridle/internal/run"
)

// ErrStale means that the log or the facts changed after the staged events were decided. Nothing
// was written: Sync, and decide again.
var ErrStale = errors.New("the task has changed")

// ErrLate means that a commit which seemed to have failed was stored after all. The calls that it records
// were never sent, so a new worker must take the task over, as after a crash.
var ErrLate = errors.New("a commit arrived after it was given up")

// A Journal reads and appends to tasks' logs. It starts nothing: others learn of a commit from the Hub, or from a job.
type Journal struct {
	pool        *pgxpool.Pool
	queries     *db.Queries
	jobs        *river.Client[pgx.Tx]
	config      *config.Store
	hub         *live.Hub
	projections []Projection
	group       group
	// share bounds the database connections that workers hold, so that some are always free for people's requests.
	share  *semaphore.Weighted
	memory *quota.Memory
	// Large logs and parts are read a few at a time, and workers do not wait behind people.
	forPeople, forWorkers *quota.Slots
}

// NewJournal returns a Journal that adds the projections to every commit.
func NewJournal(pool *pgxpool.Pool, jobs *river.Client[pgx.Tx], config *config.Store, hub *live.Hub, memory *quota.Memory, projections ...Projection) *Journal {
	queries := db.New(pool)
	return &Journal{
		pool: pool, queries: queries, jobs: jobs, config: config, hub: hub, projections: projections, group: group{pool: pool},
		share:  semaphore.NewWeighted(max(1, int64(pool.Config().MaxConns)/4)),
		memory: memory, forPeople: memory.NewSlots(), forWorkers: memory.NewSlots(),
	}
}

// Append commits the staged events with their projections, and those given here, or nothing. After
// any error but ErrStale it can be called again, and will not commit twice.
func (j *Journal) Append(ctx context.Context, l *Log, also ...Projection) ([]Intent, error) {
	row, err := encode(l.Task.ID, l.committed+1, l.Task.Now, l.Staged())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnrecordable, err)
	} else if l.committed > 0 { // a submission lets nothing out, so older facts will do
		row.AccessVersion = l.accessVersion
	}
	c := &Commit{Task: l.Task, Facts: l.Facts, Records: l.Staged(), History: l.Records, WasDelayed: l.delayed}
	c.Queries = db.New(&c.batch)
	_ = c.Queries.CommitAppend(ctx, row) // queuing cannot fail
	for _, project := range append(slices.Clip(j.projections), also...) {
		if err := project(ctx, c); err != nil {
			return nil, err
		}
	}
	if l.Err() != nil { // the events were decided without some part
		return nil, fmt.Errorf("%w: %w", ErrStale, l.Err())
	}
	err = j.write(ctx, &c.Effects, row, l.ByWorker)
	if errors.Is(err, ErrStale) && l.doubts(row.Events) {
		err = j.findOwn(ctx, row)
	}
	if err != nil {
		if !errors.Is(err, ErrStale) && !l.doubts(row.Events) {
			l.doubted = append(l.doubted, row.Events)
		}
		return nil, err
	}
	intents := l.intents()
	l.committed, l.doubted, l.delayed = len(l.Records), nil, l.Task.Delay() != ""
	j.hub.Publish(append(c.topics, live.Log(l.Task.ID))...)
	return intents, nil
}

// ErrUnrecordable means that trying again cannot help.
var ErrUnrecordable = errors.New("the events cannot be recorded")

func (j *Journal) write(ctx context.Context, c *Effects, row db.CommitAppendParams, byWorker bool) error {
	if len(c.jobs) == 0 && len(row.Events) <= groupBytes {
		if err := j.group.commit(ctx, c.batch.QueuedQueries, byWorker); !errors.Is(err, errGoAlone) {
			return err
		}
	}
	if byWorker {
		if err := j.share.Acquire(ctx, 1); err != nil {
			return err
		}
		defer j.share.Release(1)
	}
	if len(c.jobs) == 0 {
		return asStale(j.pool.SendBatch(ctx, &c.batch.Batch).Close()) // a batch is one transaction
	}
	return asStale(pgx.BeginFunc(ctx, j.pool, func(tx pgx.Tx) error {
		if err := tx.SendBatch(ctx, &c.batch.Batch).Close(); err != nil {
			return err
		}
		_, err := j.jobs.InsertManyTx(ctx, tx, c.jobs)
		return err
	}))
}

// asStale recognises the refusal of a commit's own row.
func asStale(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.TableName == "commits" {
		return ErrStale
	}
	return err
}

// findOwn checks whose commit is stored at row's position. It returns nil if that is
// row itself, stored by an earlier try, and else ErrStale.
func (j *Journal) findOwn(ctx context.Context, row db.CommitAppendParams) error {
	found, err := j.queries.CommitGet(ctx, db.CommitGetParams{Task: row.Task, Seq: row.Seq})
	if postgres.NoRow(err) || err == nil && (!found.At.Equal(row.At) || !bytes.Equal(found.Events, row.Events)) {
		return ErrStale
	}
	return err
}

// Update is how anyone but a task's worker appends. decide stages events on the log as it stands,
// and is called again if another writer was faster. A task that has no worker is queued for one.
func (j *Journal) Update(ctx context.Context, task uuid.UUID, decide func(*Log) error, also ...Projection) (*Log, error) {
	l := j.Unread(task)
	for {
		if err := j.Sync(ctx, l); err != nil {
			return nil, err
		}
		wasActive := l.Task.Active
		if err := decide(l); err != nil || len(l.Staged()) == 0 || l.Err() != nil {
			return l, cmp.Or(l.Err(), err)
		}
		if !l.Task.Active && !wasActive {
			l.Add(run.Record{Event: &run.Queued{Why: run.WakeInput}})
		}
		if _, err := j.Append(ctx, l, also...); !errors.Is(err, ErrStale) {
			if wasActive {
				j.hub.Publish(live.Input(task))
			}
			return l, err
		}
	}
}
