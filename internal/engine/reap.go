package engine

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/run"
)

// choreWidth is how many tasks a chore takes on at once.
const choreWidth = 8

// reap takes over the jobs of nodes whose lease has lapsed, and those that this node fetched and
// never got. Every node does it, since the dead one may have been River's leader.
func (n *Node) reap(ctx context.Context, j *journal.Journal) error {
	suspects := db.JobListSuspectParams{Node: n.id, Seconds: leaseLife.Seconds(), Working: []int64{}}
	for id := range n.working.Range {
		suspects.Working = append(suspects.Working, id.(int64)) //nolint:forcetypeassert // track stored it
	}
	jobs, err := n.queries.JobListSuspect(ctx, suspects)
	var group errgroup.Group
	group.SetLimit(choreWidth)
	for _, job := range jobs {
		group.Go(func() error { return n.takeOver(ctx, j, job) })
	}
	return errors.Join(err, group.Wait())
}

func (n *Node) takeOver(ctx context.Context, j *journal.Journal, job db.JobListSuspectRow) error {
	var work journal.Work
	if job.Kind != work.Kind() {
		return n.queries.JobRelease(ctx, job.ID)
	}
	if err := json.Unmarshal(job.Args, &work); err != nil {
		return err
	}
	if err := requeue(ctx, j, work.Task, run.WakeTakeover, func(t *run.Task) bool { return t.Active && t.Epoch == work.Epoch }); err != nil {
		return err
	}
	return n.queries.JobClose(ctx, job.ID)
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
