package journal_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"bridle/db"
	"bridle/internal/journal"
	. "bridle/internal/testkit"
)

// crowd returns workers' logs in a database whose commits are so slow that others gather behind each.
func crowd(s *Stores, size int) (logs []*journal.Log) {
	for range size {
		log, _ := s.Intend()
		log.ByWorker, logs = true, append(logs, log)
		log.Add(told("at once", nil))
	}
	_, err := s.Pool.Exec(s.T.Context(), `
		CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.01); RETURN NEW; END';
		CREATE TRIGGER slowly BEFORE INSERT ON commits FOR EACH ROW EXECUTE FUNCTION slowly()`)
	OK(s.T, err)
	return logs
}

func naming(key string) journal.Projection {
	return func(ctx context.Context, c *journal.Commit) error {
		return c.Queries.NamePut(ctx, db.NamePutParams{Key: key, Name: "sample"})
	}
}

// hold runs a statement and keeps its locks. release fails if it comes so late that the database has ended the idle transaction.
func hold(s *Stores, statement string, arguments ...any) (release func()) {
	holder, err := s.Pool.Begin(s.T.Context())
	OK(s.T, err)
	s.T.Cleanup(func() { _ = holder.Rollback(context.Background()) })
	_, err = holder.Exec(s.T.Context(), statement, arguments...)
	OK(s.T, err)
	return func() { OK(s.T, holder.Rollback(s.T.Context())) }
}

func number(s *Stores, query string) (n int) {
	OK(s.T, s.Pool.QueryRow(s.T.Context(), query).Scan(&n))
	return n
}

const newCommits = " FROM commits WHERE position('at once' IN events) > 0"

func TestCommitsThatComeTogetherShareATransactionWithTheirProjections(t *testing.T) {
	s := open(t)
	var writers sync.WaitGroup
	for _, log := range crowd(s, 24) {
		writers.Go(func() {
			if _, err := s.Journal.Append(t.Context(), log, naming(log.Task.ID.String())); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	Equal(t, []int{number(s, "SELECT count(*)"+newCommits), number(s, "SELECT count(*) FROM names")}, []int{24, 24})
	Equal(t, number(s, "SELECT count(DISTINCT xmin::text)"+newCommits) < 24, true)
}

func TestARefusedCommitSpoilsNoneThatCameWithIt(t *testing.T) {
	s := open(t)
	logs := crowd(s, 24)
	for i := 0; i < len(logs); i += 3 {
		OK(t, commit(s, s.Open(logs[i].Task.ID), told("first", nil)))
	}
	var writers sync.WaitGroup
	for i, log := range logs {
		writers.Go(func() {
			stale, broken := i%3 == 0, i%3 == 1
			_, err := s.Journal.Append(t.Context(), log, naming(map[bool]string{true: "no text has \x00", false: log.Task.ID.String()}[broken]))
			if errors.Is(err, journal.ErrStale) != stale || (err != nil) != (stale || broken) {
				t.Errorf("commit %d: %v", i, err)
			}
		})
	}
	writers.Wait()
	Equal(t, []int{number(s, "SELECT count(*)"+newCommits), number(s, "SELECT count(*) FROM names")}, []int{8, 8})
}

func TestACommitThatWaitsForALockHoldsNoPersonUp(t *testing.T) {
	s := open(t)
	logs := crowd(s, 24)
	release := hold(s, "INSERT INTO names (key, name) VALUES ('held', '')")
	var blocked, free sync.WaitGroup
	for i, log := range logs {
		writers, key := &free, log.Task.ID.String()
		if log.ByWorker = i%4 == 0; log.ByWorker {
			writers, key = &blocked, "held"
		}
		writers.Go(func() {
			if _, err := s.Journal.Append(t.Context(), log, naming(key)); err != nil {
				t.Error(err)
			}
		})
	}
	free.Wait()
	Equal(t, number(s, "SELECT count(*)"+newCommits), 18)
	release()
	blocked.Wait()
}

func TestAPersonCommitsWhileEveryWriterIsStuck(t *testing.T) {
	s := open(t)
	logs := crowd(s, 5)
	release := hold(s, "INSERT INTO commits (task, seq, format, at, events) SELECT id, $1, 0, now(), '' FROM tasks WHERE id <> $2", len(logs[0].Records), logs[0].Task.ID)
	var blocked sync.WaitGroup
	for i, log := range logs[1:] {
		blocked.Go(func() { _, _ = s.Journal.Append(t.Context(), log) })
		Eventually(t, "one more writer waits", func() bool {
			return number(s, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == i+1
		})
		time.Sleep(25 * time.Millisecond) // so that it counts as slow
	}
	logs[0].ByWorker = false
	OK(t, commit(s, logs[0]))
	release()
	blocked.Wait()
}
