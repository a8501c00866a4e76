package journal

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/run"
)

// A Summary is what is known of a task without reading its log.
type Summary struct {
	db.Task
	// Next is the number that its next event will have.
	Next int
}

// Summary reads a task's row, and where its log ends.
func (j *Journal) Summary(ctx context.Context, task uuid.UUID) (Summary, error) {
	row, err := j.queries.CommitGetLast(ctx, task)
	if postgres.NoRow(err) {
		return Summary{}, fault.NotFound("task")
	}
	return Summary{row.Task, row.Seq + count(row.Events)}, err
}

// Requester reads who submitted a task from its first commit alone.
func Requester(ctx context.Context, q *db.Queries, task uuid.UUID) (p identity.Person, err error) {
	first, err := q.CommitGet(ctx, db.CommitGetParams{Task: task, Seq: 1})
	if err != nil {
		return p, err
	}
	return p, json.Unmarshal([]byte(gjson.GetBytes(spellOut(first.Events), "0.data.requester").Raw), &p)
}

// An UnreadCommit adds events to a task without reading its log, so that a task which is too large to load, or crashes its reader,
// can still be stopped. The events must make sense in any state. No Projection runs, so the caller must update the task's row.
type UnreadCommit struct {
	Summary
	At      time.Time
	Records []run.Record
	Effects
}

// UpdateUnread is Update without reading the log.
func (j *Journal) UpdateUnread(ctx context.Context, task uuid.UUID, decide func(*UnreadCommit) error) error {
	for {
		summary, err := j.Summary(ctx, task)
		if err != nil {
			return err
		}
		c := &UnreadCommit{Summary: summary, At: time.Now().UTC().Truncate(time.Microsecond)}
		c.Queries = db.New(&c.batch)
		if err := decide(c); err != nil || len(c.Records) == 0 {
			return err
		}
		row, err := encode(task, c.Next, c.At, c.Records)
		if err != nil {
			return err
		}
		// Every writer inserts into the log before it touches another table, so that two cannot deadlock.
		queued := c.batch.QueuedQueries
		c.batch.QueuedQueries = nil
		_ = c.Queries.CommitAppend(ctx, row) // queuing cannot fail
		c.batch.QueuedQueries = append(c.batch.QueuedQueries, queued...)
		if err := j.write(ctx, &c.Effects, row, false); !errors.Is(err, ErrStale) {
			j.hub.Publish(append(c.topics, live.Log(task), live.Status(task), live.Input(task))...)
			return err
		}
	}
}
