package journal

import (
	"context"
	"math"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"

	"bridle/db"
	"bridle/internal/live"
	"bridle/internal/run"
)

// A Projection adds to a commit whatever must be stored with its events. It runs before the commit,
// perhaps more than once, and on the hot path: it must return at once when the events do not concern it.
// It does not see a model request that shares its transaction with a person's input.
type Projection func(ctx context.Context, c *Commit) error

// A Commit is events about to be appended.
type Commit struct {
	// Task already includes Records.
	Task    *run.Task
	Records []run.Record
	// History is the whole log, Records included.
	History []run.Record
	Facts   run.Facts
	// Queries queues its statements, to go in one round trip with the events. So only :exec queries work.
	Queries *db.Queries

	batch  batch
	jobs   []river.InsertManyParams
	topics []live.Topic
	// wasDelayed is true if the task's row says that it waits under a limit.
	wasDelayed bool
	// node is set when the commit gives the task to this node.
	node *string
}

// Enqueue adds a job to the commit.
func (c *Commit) Enqueue(job river.JobArgs, options *river.InsertOpts) {
	c.jobs = append(c.jobs, river.InsertManyParams{Args: job, InsertOpts: options})
}

// Announce publishes topics once the commit is made.
func (c *Commit) Announce(topics ...live.Topic) { c.topics = append(c.topics, topics...) }

// A batch lets sqlc's queries be queued rather than run.
type batch struct {
	pgx.Batch
	db.DBTX // nil: a batch cannot answer a query
}

func (b *batch) Exec(_ context.Context, sql string, arguments ...any) (pgconn.CommandTag, error) {
	b.Queue(sql, arguments...)
	return pgconn.CommandTag{}, nil
}

// Work is the job of claiming a task for a node. It is void once the task has a later epoch.
type Work struct {
	Task  uuid.UUID `json:"task"`
	Epoch int       `json:"epoch"`
}

// Kind implements river.JobArgs.
func (Work) Kind() string { return "task" }

// InsertOpts implements river.JobArgsWithInsertOpts. Nothing else would give the task a worker, so
// the job must outlast River's usual 25 attempts.
func (Work) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: math.MaxInt16} }
