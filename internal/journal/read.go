package journal

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/run"
)

// Read folds a task's log within the caller's transaction. The log has no facts, so it cannot be appended to.
func Read(ctx context.Context, q *db.Queries, task uuid.UUID) (*Log, error) {
	rows, err := q.CommitList(ctx, db.CommitListParams{Task: task})
	if err != nil {
		return nil, err
	}
	l := &Log{Task: &run.Task{ID: task}}
	return l, l.fold(rows)
}

func (l *Log) fold(rows []db.CommitListRow) error {
	for _, row := range rows {
		if row.Format == erased {
			return fault.NotFound("task")
		}
		records, err := decode(row.Format, row.Events)
		if err != nil {
			return fmt.Errorf("read event %d of task %s: %w", row.Seq, l.Task.ID, err)
		}
		l.Facts.Now = row.At.UTC()
		l.Add(records...)
		l.committed = len(l.Records)
	}
	if l.committed == 0 {
		return fault.NotFound("task")
	}
	return nil
}

// Rename changes the name under which a task's log records what a person did. It is the one change
// that a commit ever has, short of erasure, and the fold decides nothing by it.
func Rename(ctx context.Context, q *db.Queries, task uuid.UUID, person identity.Ref) error {
	rows, err := q.CommitList(ctx, db.CommitListParams{Task: task})
	if err != nil {
		return err
	}
	for _, row := range rows {
		records, err := decode(row.Format, row.Events)
		if err != nil {
			return err
		}
		changed := false
		for _, record := range records {
			if by := Actor(record.Event); by != nil && by.Key == person.Key {
				*by, changed = person, true
			}
		}
		if !changed {
			continue
		}
		events, err := encode(records)
		if err != nil {
			return err
		}
		if err := q.CommitRewrite(ctx, db.CommitRewriteParams{Task: task, Seq: row.Seq, Format: format, Events: events}); err != nil {
			return err
		}
	}
	return nil
}

// Actor returns the person whose deed an event is, or nil.
func Actor(event run.Event) *identity.Ref {
	switch e := event.(type) {
	case *run.Decided:
		return &e.By
	case *run.Told:
		return e.By
	case *run.Stopped:
		return e.By
	}
	return nil
}
