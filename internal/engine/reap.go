package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/run"
)

// choreWidth is how many tasks a chore takes on at once.
const choreWidth = 8

// reap queues again the tasks and jobs of nodes whose lease has lapsed, and any of this node's own
// that it does not have in hand, as after a commit whose acknowledgement was lost. Every node does
// it, since the dead one may have been River's leader.
func (n *Node) reap(ctx context.Context, j *journal.Journal) error {
	before := time.Now().Add(-leaseLife)
	jobs, tasks := []int64{}, []uuid.UUID{}
	n.mu.Lock()
	jobs = slices.AppendSeq(jobs, maps.Keys(n.jobs))
	for held := range n.tasks {
		tasks = append(tasks, held.Task)
	}
	n.mu.Unlock()

	released := n.queries.JobReleaseStranded(ctx, db.JobReleaseStrandedParams{Node: n.id, Before: &before, Working: jobs})
	stranded, err := n.queries.TaskListStranded(ctx, db.TaskListStrandedParams{Node: n.id, Before: before, Working: tasks})
	var group errgroup.Group
	group.SetLimit(choreWidth)
	for _, row := range stranded {
		group.Go(func() error {
			return requeue(ctx, j, row.ID, run.WakeTakeover, func(t *run.Task) bool {
				n.mu.Lock()
				defer n.mu.Unlock()
				return t.Active && t.Epoch == row.Epoch && !n.tasks[journal.Work{Task: row.ID, Epoch: row.Epoch}]
			})
		})
	}
	return errors.Join(released, err, group.Wait())
}

// wakeDue gives a worker to the parked tasks whose time has come.
func (n *Node) wakeDue(ctx context.Context, j *journal.Journal) error {
	now := time.Now()
	tasks, err := n.queries.TaskListDue(ctx, &now)
	var group errgroup.Group
	group.SetLimit(choreWidth)
	for _, task := range tasks {
		group.Go(func() error { return requeue(ctx, j, task, run.WakeTimer, func(t *run.Task) bool { return !t.Active }) })
	}
	return errors.Join(err, group.Wait())
}

// requeue gives a task a new worker if it still needs one. Of several nodes that try, one succeeds.
func requeue(ctx context.Context, j *journal.Journal, task uuid.UUID, why run.Wake, needs func(*run.Task) bool) error {
	_, err := j.Update(ctx, task, func(l *journal.Log) error {
		if needs(l.Task) {
			l.Add(run.Record{Event: &run.Queued{Why: why}})
		}
		return nil
	})
	if errors.Is(err, fault.ErrNotFound) {
		return nil
	}
	return err
}
