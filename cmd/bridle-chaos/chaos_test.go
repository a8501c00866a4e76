package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"

	. "bridle/internal/testkit"
)

func TestMain(m *testing.M) { Main(m) }

func TestG5G6NothingIsLostOrDoneTwiceUnderFaults(t *testing.T) {
	t.Parallel()
	found, err := chaos(t.Context(), settings{program: Command(t, nil).Path, tasks: 150, faults: len(deck), nodes: 3, seed: 1})
	t.Log("\n", found)
	OK(t, err)
	OK(t, found.verdict())
	Equal(t, found.takeovers > 0, true)
}

// stall makes the n-th commit of any task wait for a lock that the test holds.
const stall = `
CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	IF (SELECT count(*) + 1 FROM commits WHERE task = NEW.task) = %d THEN PERFORM pg_advisory_xact_lock(1); END IF;
	RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER stall BEFORE INSERT ON commits FOR EACH ROW EXECUTE FUNCTION stall();
SELECT pg_advisory_lock(1)`

// The node is killed with each commit in the database's hands: once the commit is lost, and once it lands unacknowledged.
func TestG5G6ATaskSurvivesACrashAtEveryCommit(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r, err := newRig(ctx, Command(t, nil).Path, 1)
	OK(t, err)
	defer func() { r.close(t.Failed()) }()
	r.lateness = 0 // a killed node sends nothing late
	conn, err := r.pool.Acquire(ctx)
	OK(t, err)
	defer conn.Release()
	execute := func(statement string, args ...any) {
		_, err := conn.Exec(ctx, statement, args...)
		OK(t, err)
	}

	order := 0
	crashes := func(commit int, lands bool) bool {
		if order++; declined(order) { // it takes another path, so it goes through undisturbed
			OK(t, r.drive(ctx, order))
			order++
		}
		execute(fmt.Sprintf(stall, commit))
		driving, finish := context.WithCancelCause(ctx)
		go func(order int) { finish(r.drive(ctx, order)) }(order)
		var backend int
		Eventually(t, "the commit stalls or the task ends", func() bool {
			return driving.Err() != nil || conn.QueryRow(ctx, "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted").Scan(&backend) == nil
		})
		if backend != 0 {
			r.nodes[0].now.Load().end(syscall.SIGKILL)
			if !lands {
				execute("SELECT pg_terminate_backend($1, 10000)", backend)
			}
		}
		execute("SELECT pg_advisory_unlock(1)")
		if backend != 0 {
			execute("DELETE FROM nodes; UPDATE deliveries SET due_at = now() WHERE due_at > now()") // spares the waits for leases
			OK(t, r.start(ctx, r.nodes[0]))
		}
		if <-driving.Done(); !errors.Is(context.Cause(driving), context.Canceled) {
			t.Fatalf("after a crash at commit %d: %v", commit, context.Cause(driving))
		}
		return backend != 0
	}
	commit := 1
	for crashes(commit, false) && crashes(commit, true) {
		commit++
	}
	found := r.audit(ctx, order)
	t.Logf("%d commits\n%s", commit-1, found)
	OK(t, found.verdict())
	Equal(t, commit > 8 && found.doubts > 0 && found.resent > 0, true)
}
