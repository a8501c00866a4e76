package task

import (
	"context"
	"time"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/projection"
	"bridle/internal/run"
	"bridle/internal/view"
)

// lookEvery backs up hints, of which only another node's can be lost, and only when it or the database fails.
const lookEvery = 10 * time.Second

// Get returns a task, after waiting up to patience for it to stop running. Closing hurry ends the wait.
func (s *Service) Get(ctx context.Context, by identity.Person, id uuid.UUID, patience time.Duration, hurry <-chan struct{}) (t view.Task, err error) {
	changed, unwatch := s.Hub.Watch(live.Status(id))
	defer unwatch()
	for deadline, again := time.Now().Add(patience), true; again; {
		t, err = s.visible(ctx, by, id)
		again = err == nil && t.Status == run.Running && wait(ctx, time.Until(deadline), changed, hurry)
	}
	if err == nil {
		err = s.mask(ctx, by, &t)
	}
	if err != nil {
		return view.Task{}, err
	}
	return t, nil
}

func (s *Service) visible(ctx context.Context, by identity.Person, id uuid.UUID) (view.Task, error) {
	t, err := projection.Task(ctx, s.Queries, id)
	if err == nil && !t.VisibleTo(by) {
		return view.Task{}, fault.NotFound("task")
	}
	return t, err
}

// mask hides what the tenant hides from all but the requester.
func (s *Service) mask(ctx context.Context, by identity.Person, t *view.Task) error {
	if t.Requester.Key == by.Key() {
		return nil
	}
	now, err := s.Config.Live(ctx)
	if err != nil || len(now.Document.Tenant(t.Tenant).Mask) == 0 {
		return err
	}
	log, err := s.Open(ctx, by, t.ID)
	if err == nil {
		*t = view.TaskOf(log.Task)
	}
	return err
}

// wait reports whether it is worth looking again.
func wait(ctx context.Context, left time.Duration, changed, hurry <-chan struct{}) bool {
	if left <= 0 {
		return false
	}
	select {
	case <-changed:
	case <-time.After(min(left, lookEvery)):
	case <-hurry:
		return false
	case <-ctx.Done():
		return false
	}
	return true
}

// Open returns a task's whole state, for its page.
func (s *Service) Open(ctx context.Context, by identity.Person, id uuid.UUID) (*journal.Log, error) {
	log, err := s.Journal.Open(ctx, id)
	if err != nil {
		return nil, err
	} else if !log.Task.VisibleTo(by) {
		return nil, fault.NotFound("task")
	}
	return ShownTo(by, log)
}

// CatchUp adds to an open task what has happened since.
func (s *Service) CatchUp(ctx context.Context, by identity.Person, log *journal.Log) error {
	if !Hides(log, by) && len(log.Staged()) == 0 { // a masked log has only staged events
		if err := s.Journal.Sync(ctx, log); err != nil || log.Task.VisibleTo(by) {
			return err
		}
	}
	// A new event can show that an old one held a masked value.
	fresh, err := s.Open(ctx, by, log.Task.ID)
	if err == nil {
		*log = *fresh
	}
	return err
}

// Mine lists the person's own tasks, newest first.
func (s *Service) Mine(ctx context.Context, by identity.Person, cursor string) (page view.Page[view.Task], err error) {
	before, err := view.Before(cursor)
	if err != nil {
		return page, err
	}
	rows, err := s.Queries.TaskListOfRequester(ctx, db.TaskListOfRequesterParams{Requester: by.Key(), Before: before, Most: view.PageSize + 1})
	if err != nil {
		return page, err
	}
	tasks, err := projection.TasksOf(ctx, s.Queries, rows)
	return view.PageOf(tasks, func(t view.Task) view.Task { return t }, func(t view.Task) string { return t.ID.String() }), err
}
