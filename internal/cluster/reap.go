package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"golang.org/x/sync/errgroup"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/projection"
	"bridle/internal/run"
)

// choreWidth is how many tasks a chore takes on at once.
const choreWidth = 8

// A task whose workers have died so often in a row is stopped. If even concluding it kills them, it is set aside unread.
const (
	deathsToStop     = 5
	deathsToSetAside = 7
)

// reap queues again the tasks and jobs of nodes whose lease has lapsed, and any of this node's own
// that it does not have in hand, as after a commit whose acknowledgement was lost. Every node does
// it, since the dead one may have been River's leader.
func (n *Node) reap(ctx context.Context, j *journal.Journal) error {
	before := time.Now().Add(-n.lease)
	jobs, tasks := []int64{}, []uuid.UUID{}
	n.mu.Lock()
	jobs = slices.AppendSeq(jobs, maps.Keys(n.jobs))
	for held := range n.tasks {
		tasks = append(tasks, held.Task)
	}
	n.mu.Unlock()
	released := n.queries.JobReleaseStranded(ctx, db.JobReleaseStrandedParams{Node: n.id, Before: &before, Working: jobs})
	stranded, err := n.queries.TaskListStranded(ctx, db.TaskListStrandedParams{Node: n.id, Before: before, Working: tasks})
	ids, epochs := make([]uuid.UUID, len(stranded)), map[uuid.UUID]int{}
	for i, row := range stranded {
		ids[i], epochs[row.ID] = row.ID, row.Epoch
	}
	return errors.Join(released, err, updateEach(ctx, j, ids, func(c *journal.UnreadCommit) error {
		if !c.Active || c.Epoch != epochs[c.ID] || n.holds(heldTask{c.ID, c.Epoch}) {
			return nil
		}
		return n.takeOver(ctx, c)
	}))
}

func (n *Node) takeOver(ctx context.Context, c *journal.UnreadCommit) error {
	deaths := c.Deaths + 1
	if deaths != deathsToStop && deaths < deathsToSetAside {
		return projection.Requeue(ctx, c, run.WakeTakeover)
	}
	reason := fmt.Sprintf("Bridle set this task aside, because its worker died %d times in a row.", deaths)
	n.log.Error("a task was set aside", "task", c.ID, "boundary", fault.Harness, "error", reason)
	if deaths >= deathsToSetAside {
		return projection.SetAside(ctx, c, reason)
	}
	stop := run.Record{Event: &run.Stopped{Outcome: run.FailedRun, Boundary: fault.Harness, Reason: reason}}
	return errors.Join(projection.Stop(ctx, c, stop), projection.TellAdmins(ctx, c, reason), projection.Requeue(ctx, c, run.WakeTakeover))
}

// wakeDue gives a worker to the parked tasks whose time has come.
func (n *Node) wakeDue(ctx context.Context, j *journal.Journal) error {
	now := time.Now()
	tasks, err := n.queries.TaskListDue(ctx, &now)
	return errors.Join(err, updateEach(ctx, j, tasks, func(c *journal.UnreadCommit) error {
		if c.Active || c.WakeAt == nil {
			return nil
		}
		return projection.Requeue(ctx, c, run.WakeTimer)
	}))
}

// updateEach lets one of several nodes that try a task succeed, and passes over a task that has been erased.
func updateEach(ctx context.Context, j *journal.Journal, tasks []uuid.UUID, decide func(*journal.UnreadCommit) error) error {
	var group errgroup.Group
	group.SetLimit(choreWidth)
	for _, task := range tasks {
		group.Go(func() error {
			if err := j.UpdateUnread(ctx, task, decide); !errors.Is(err, fault.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
