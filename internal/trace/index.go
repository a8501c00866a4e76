package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/trace/explain"
)

const (
	batchSize  = 25
	batchBytes = 8 << 20
	// The indexer takes a batch every indexEvery, and so leaves a burst of work the processor. It
	// rests no longer once the backlog is older than longestLag.
	indexEvery = time.Second
	longestLag = 2 * time.Minute
	// catchUpFor bounds how long a reader indexes before being answered.
	catchUpFor = 2 * time.Second
)

// Backlog is the projection that notes a task for indexing when it comes to rest, or a request ends.
func Backlog(ctx context.Context, c *journal.Commit) error {
	due := slices.ContainsFunc(c.Records, func(r run.Record) bool {
		_, parked := r.Event.(*run.Parked)
		_, concluded := r.Event.(*run.Concluded)
		return parked || concluded && c.Task.Run(r.Run).Parent == nil
	})
	if !due || c.Task.Trial() != nil {
		return nil
	}
	return c.Queries.TraceBacklogAdd(ctx, c.Task.ID)
}

// Index works through the backlog until ctx ends.
func (s *Service) Index(ctx context.Context) {
	live.Every(ctx, indexEvery, s.Log, "index traces", func(ctx context.Context) error {
		backlog, err := db.New(s.Pool).TraceBacklogSize(ctx)
		if err == nil && backlog.Seconds > longestLag.Seconds() {
			_, err = s.catchUp(ctx, longestLag)
		} else if err == nil && backlog.Count > 0 {
			err = s.indexBatch(ctx)
		}
		return err
	})
}

// catchUp indexes until nothing is left or its time is up, and returns how much is left.
func (s *Service) catchUp(ctx context.Context, limit time.Duration) (int64, error) {
	for end := time.Now().Add(limit); ; {
		backlog, err := db.New(s.Pool).TraceBacklogSize(ctx)
		if err != nil || backlog.Count == 0 || time.Now().After(end) {
			return backlog.Count, err
		}
		if err := s.indexBatch(ctx); err != nil {
			return 0, err
		}
	}
}

// InTurn runs work in a transaction that no other indexing or erasure overlaps.
func (s *Service) InTurn(ctx context.Context, work func(*db.Queries) error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	return postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if err := q.TraceLock(ctx); err != nil {
			return err
		}
		return work(q)
	})
}

// An indexEntry is a task with all that the index and the totals take from it.
type indexEntry struct {
	timeline *explain.Timeline
	after    int
	row      db.TracePutParams
	counts   []count
}

func (s *Service) indexBatch(ctx context.Context) error {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return err
	}
	var batch []indexEntry
	err = s.InTurn(ctx, func(q *db.Queries) error {
		tasks, err := q.TraceBacklogTake(ctx, batchSize)
		if err != nil {
			return err
		}
		sums, held := totals{}, 0
		for _, task := range tasks {
			if held > batchBytes {
				if err := q.TraceBacklogAdd(ctx, task.ID); err != nil {
					return err
				}
				continue
			}
			one, err := s.entryOf(ctx, q, task, now.Config)
			if ctx.Err() != nil || errors.Is(err, fault.ErrBusy) {
				return cmp.Or(ctx.Err(), err)
			} else if err != nil {
				// One log that cannot be read must not hold up the rest. If it was the database
				// that failed, the transaction fails too, and the task stays in the backlog.
				s.Log.Warn("a task was not indexed", "task", task.ID, "boundary", fault.Harness, "error", err)
				continue
			}
			if err := q.TracePut(ctx, one.row); err != nil {
				return err
			}
			sums.add(one.timeline.Task, one.counts)
			batch, held = append(batch, one), held+one.timeline.Task.Size.Log
		}
		return q.TraceTotalsAdd(ctx, sums.rows())
	})
	if err != nil {
		return err
	}
	for _, one := range batch {
		s.Observe(ctx, one.timeline, one.after)
	}
	return nil
}

func (s *Service) entryOf(ctx context.Context, q *db.Queries, task db.TraceBacklogTakeRow, now *spec.Config) (one indexEntry, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	log, err := s.Journal.Read(ctx, q, task.ID)
	if err != nil {
		return one, err
	}
	trace, err := s.traceOf(ctx, log, now)
	if err != nil {
		return one, err
	}
	t := trace.Timeline()
	counts := countsOf(t)
	one = indexEntry{timeline: t, after: task.Seq, row: db.TracePutParams{
		Task: task.ID, Seq: log.Task.Seq, Boundary: string(t.Verdict(log.Task.Root()).Boundary), Terms: termsOf(t, counts),
	}}
	for _, c := range counts {
		if c.measure == ModelUse {
			one.row.Tokens, one.row.Cost = one.row.Tokens+c.tokens, one.row.Cost+c.amount
		}
		if c.seq > task.Seq {
			one.counts = append(one.counts, c)
		}
	}
	return one, log.Err()
}
