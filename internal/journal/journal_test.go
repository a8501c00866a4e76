package journal_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/projection"
	"bridle/internal/quota"
	"bridle/internal/run"
	. "bridle/internal/testkit"
	"bridle/internal/tool"
)

func TestMain(m *testing.M) { Main(m) }

func open(t *testing.T, projections ...journal.Projection) *Stores {
	t.Parallel()
	return OpenStores(t, Database(t), projections...)
}

func told(text string, by *identity.Ref) run.Record {
	return run.Record{Run: 1, Event: &run.TextAdded{Source: run.FromRequester, Text: text, By: by}}
}

func commit(s *Stores, log *journal.Log, records ...run.Record) error {
	log.Add(records...)
	_, err := s.Journal.Append(s.T.Context(), log)
	return err
}

func stored(s *Stores) (events string) {
	OK(s.T, s.Pool.QueryRow(s.T.Context(), "SELECT string_agg(encode(events, 'escape'), '') FROM commits").Scan(&events))
	return events
}

func TestOfManyWritersAtOnePlaceOneWins(t *testing.T) {
	s := open(t)
	first, _ := s.Intend()
	var logs []*journal.Log
	for range 40 {
		logs = append(logs, s.Open(first.Task.ID))
	}
	var won atomic.Int32
	var writers sync.WaitGroup
	for i, log := range logs {
		writers.Go(func() {
			if err := commit(s, log, told(fmt.Sprint("writer ", i), nil)); err == nil {
				won.Add(1)
			} else if !errors.Is(err, journal.ErrStale) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	Equal(t, []int{int(won.Load()), strings.Count(stored(s), "writer ")}, []int{1, 1})
}

func TestACommitDecidedUnderOlderAccessIsRefused(t *testing.T) {
	s := open(t)
	log, _ := s.Intend()
	_, err := s.Pool.Exec(t.Context(), "UPDATE users SET roles = '{}'")
	OK(t, err)
	Equal(t, errors.Is(commit(s, log, told("more", nil)), journal.ErrStale), true)
	OK(t, s.Journal.Sync(t.Context(), log))
	Equal(t, len(log.Facts.Requester.Roles), 0)
	OK(t, commit(s, log, told("more", nil)))
}

func TestEventsAndTheirProjectionsCommitTogetherOrNotAtAll(t *testing.T) {
	s := open(t, func(ctx context.Context, c *journal.Commit) error {
		return c.Queries.NamePut(ctx, db.NamePutParams{Key: "no text has \x00"})
	})
	log := s.Staged()
	Equal(t, commit(s, log) != nil, true)
	_, err := s.Journal.Open(t.Context(), log.Task.ID)
	Equal(t, errors.Is(err, fault.ErrNotFound), true)
}

func TestALongResultLivesBesideTheLog(t *testing.T) {
	s := open(t)
	log, _ := s.Intend()
	long := strings.Repeat("a long result \x00", 10_000) + "its end"
	kept, err := s.Journal.Keep(t.Context(), log.Task.ID, tool.Response{Status: tool.OK, Text: long})
	OK(t, err)
	OK(t, commit(s, log, log.Task.Calls[0].Outcome(kept, log.Facts.Now)))
	Lacks(t, stored(s), "its end")
	read := s.Open(log.Task.ID)
	Equal(t, read.Task.Calls[0].Text() == long, true)

	_, err = s.Pool.Exec(t.Context(), "DELETE FROM parts")
	OK(t, err)
	_ = read.Task.Calls[0].Text()
	Equal(t, errors.Is(commit(s, read, told("decided without it", nil)), journal.ErrStale), true)
}

func TestALogNamesOthersByKeyAlone(t *testing.T) {
	s := open(t)
	log, _ := s.Intend()
	OK(t, commit(s, log, run.Cancel(s.NewAdmin("Bartholomew").Ref())))
	Lacks(t, stored(s), "Bartholomew")
	reason := func() string { stop := s.Open(log.Task.ID).Task.Root().Stop; return run.Naming(stop.By, stop.Reason) }
	Equal(t, reason(), "Bartholomew cancelled the task.")
	_, err := s.Pool.Exec(t.Context(), "DELETE FROM names")
	OK(t, err)
	Equal(t, reason(), identity.Erased+" cancelled the task.")
}

func TestG9ALogTooLargeToReadCanStillBeStopped(t *testing.T) {
	s := open(t)
	log, _ := s.Intend()
	OK(t, commit(s, log, told(strings.Repeat("x", 3<<20), nil)))
	s.Memory.Limit = 24 << 20
	_, err := s.Journal.Open(t.Context(), log.Task.ID)
	Contains(t, fmt.Sprint(err), "too large for a node with 24 MiB")
	OK(t, s.Journal.UpdateUnread(t.Context(), log.Task.ID, func(c *journal.UnreadCommit) error {
		return projection.Stop(t.Context(), c, run.Cancel(s.Admin.Ref()))
	}))
	s.Memory.Limit = quota.DefaultMemory
	Equal(t, s.Open(log.Task.ID).Task.Root().Stop.Outcome, run.Cancelled)
}

func TestG9ALogCountsAtTheSizeThatItHasOnceRead(t *testing.T) {
	s := open(t)
	log, intent := s.Intend()
	again := intent.Event()
	again.Wire = []byte(`{"rows":[` + strings.Repeat(`{"kind":"model.requested","run":1},`, 80_000) + `1]}`)
	OK(t, commit(s, log, run.Record{Run: 1, Event: &again}))
	Equal(t, len(stored(s)) < 1<<20, true)
	s.Memory.Limit = 24 << 20
	_, err := s.Journal.Open(t.Context(), log.Task.ID)
	Contains(t, fmt.Sprint(err), "too large for a node with 24 MiB")
}

func TestAnEventThatCouldNotBeReadBackIsNotStored(t *testing.T) {
	s := open(t)
	log, _ := s.Intend()
	type unlisted struct{ *run.Parked }
	Equal(t, errors.Is(commit(s, log, run.Record{Event: &unlisted{&run.Parked{}}}), journal.ErrUnrecordable), true)
}
