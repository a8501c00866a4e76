package task

import (
	"context"

	"github.com/google/uuid"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/run"
)

// Message sends more words to a task: a follow-up if it has finished, else a steer for its next turn.
func (s *Service) Message(ctx context.Context, by identity.Person, id uuid.UUID, text string) (journal.TaskView, error) {
	text, err := checkText(text)
	if err != nil {
		return journal.TaskView{}, err
	}
	return s.change(ctx, by, id, func(l *journal.Log) ([]run.Record, error) {
		if err := mayContinue(l, by); err != nil {
			return nil, err
		}
		return run.Message(l.Task, text, by.Ref(), l.Facts.Live.Revision)
	})
}

// Retry takes up a task that ended without completing. Its writes are not made again.
func (s *Service) Retry(ctx context.Context, by identity.Person, id uuid.UUID) (journal.TaskView, error) {
	return s.change(ctx, by, id, func(l *journal.Log) ([]run.Record, error) {
		if err := mayContinue(l, by); err != nil {
			return nil, err
		}
		return run.Retry(l.Task, l.Facts.Live.Revision)
	})
}

// mayContinue keeps new work to the requester, since it is done in their name.
func mayContinue(l *journal.Log, by identity.Person) error {
	if by.Key() != l.Task.Requester.Key() {
		return fault.Forbidden("Only the requester can continue a task.")
	}
	if root := l.Task.Root(); root.Conclusion != nil {
		_, err := usable(l.Facts.Live, root.Agent, by)
		return err
	}
	return nil
}

// Cancel ends a task. Cancelling one that has ended changes nothing.
func (s *Service) Cancel(ctx context.Context, by identity.Person, id uuid.UUID) (journal.TaskView, error) {
	return s.change(ctx, by, id, func(l *journal.Log) ([]run.Record, error) {
		if !MayCancel(l.Task, by) {
			return nil, fault.Forbidden("Only the requester or an admin can cancel a task.")
		}
		return run.Cancel(l.Task, by.Ref()), nil
	})
}

// MayCancel reports whether p may cancel t.
func MayCancel(t *run.Task, p identity.Person) bool {
	return p.Key() == t.Requester.Key() || p.HasAny(t.Requester.Tenant, identity.Admin)
}

func (s *Service) change(ctx context.Context, by identity.Person, id uuid.UUID, decide func(*journal.Log) ([]run.Record, error)) (journal.TaskView, error) {
	log, err := s.Journal.Update(ctx, id, func(l *journal.Log) error {
		if !l.Task.VisibleTo(by) {
			return fault.NotFound("task")
		}
		records, err := decide(l)
		l.Add(records...)
		return err
	})
	if err == nil {
		log, err = ShownTo(by, log)
	}
	if err != nil {
		return journal.TaskView{}, err
	}
	return journal.ViewOf(log.Task), nil
}
