package journal

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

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
	"bridle/internal/run"
)

// ErrStale means that the log or the facts changed after the staged events were decided. Nothing
// was written: Sync, and decide again.
var ErrStale = errors.New("the task has changed")

// ErrLate means that a commit which was given up for lost has arrived after all. Nothing that it
// announces was started, so the task must be taken over, as after a crash.
var ErrLate = errors.New("a commit arrived after it was given up")

// A Journal reads and appends to tasks' logs.
type Journal struct {
	pool    *pgxpool.Pool
	queries *db.Queries
	jobs    *river.Client[pgx.Tx]
	config  *config.Store
	hub     *live.Hub
	group   group
	rests   rests
	// share bounds the connections that workers hold, so that people never queue behind a crowd of them.
	share *semaphore.Weighted

	host        Host
	projections []Projection
}

// NewJournal returns a Journal that keeps the tasks and approvals tables.
func NewJournal(pool *pgxpool.Pool, jobs *river.Client[pgx.Tx], config *config.Store, hub *live.Hub) *Journal {
	queries := db.New(pool)
	return &Journal{
		pool: pool, queries: queries, jobs: jobs, config: config, hub: hub, group: group{queries: queries},
		share: semaphore.NewWeighted(max(1, int64(pool.Config().MaxConns)/4)), projections: []Projection{projectTask},
	}
}

// Project adds a projection to every commit. Call it before any work starts.
func (j *Journal) Project(p Projection) { j.projections = append(j.projections, p) }

// Append commits the staged events with their projections, and those given here, or nothing. After
// any error but ErrStale it can be called again, and will not commit twice.
func (j *Journal) Append(ctx context.Context, l *Log, also ...Projection) ([]Intent, error) {
	if j.hosts(l) {
		return nil, j.welcome(ctx, l, also)
	}
	intents := l.intents()
	if err := j.commit(ctx, l, nil, also); err != nil {
		return nil, err
	}
	return intents, nil
}

func (j *Journal) commit(ctx context.Context, l *Log, node *string, also []Projection) error {
	row, err := l.row()
	if err != nil {
		return err
	}
	c := &Commit{Task: l.Task, Facts: l.Facts, Records: l.Staged(), History: l.Records, wasDelayed: l.delayed, node: node, topics: []live.Topic{live.Log(l.Task.ID)}}
	c.Queries = db.New(&c.batch)
	_ = c.Queries.CommitAppend(ctx, row) // queuing cannot fail
	for _, project := range append(slices.Clip(j.projections), also...) {
		if err := project(ctx, c); err != nil {
			return err
		}
	}

	waiting := j.rests.of(l.Task)
	err = j.write(ctx, c, row, l.Worked)
	if errors.Is(err, ErrStale) && l.doubts(row.Events) {
		err = j.findOwn(ctx, row)
	}
	if err != nil {
		if !errors.Is(err, ErrStale) && !l.doubts(row.Events) {
			l.doubted = append(l.doubted, row.Events)
		}
		return err
	}
	l.committed, l.doubted, l.delayed = len(l.Records), nil, l.Task.Delay() != ""
	tell(waiting, l.Task)
	j.hub.Publish(c.topics...)
	return nil
}

// ErrUnrecordable means that trying again cannot help.
var ErrUnrecordable = errors.New("the events cannot be recorded")

// shareTimeout keeps a few silent connections from holding up every worker.
const shareTimeout = 30 * time.Second

func (j *Journal) write(ctx context.Context, c *Commit, row db.CommitAppendParams, byWorker bool) error {
	if len(c.jobs) == 0 && c.batch.Len() == 1 && len(row.Events) <= groupBytes {
		return j.group.insert(ctx, row)
	}
	if byWorker {
		if err := j.share.Acquire(ctx, 1); err != nil {
			return err
		}
		defer j.share.Release(1)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shareTimeout)
		defer cancel()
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
