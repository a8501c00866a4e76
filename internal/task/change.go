package task

import (
	"context"

	"github.com/google/uuid"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/projection"
	"bridle/internal/run"
	"bridle/internal/view"
)

// Message sends more words to a task: a follow-up if it has finished, else a steer for its next turn.
// Its files go into the workspace first, and with holds whatever else must commit with them.
func (s *Service) Message(ctx context.Context, by identity.Person, id uuid.UUID, text string, files []Attachment, with ...journal.Projection) (view.Task, error) {
	var a attaching
	text, err := checkText(text)
	if err == nil && len(files) > 0 {
		a, err = s.putFiles(ctx, by, id, files)
	}
	if err != nil {
		return view.Task{}, err
	}
	a.event.WithMessage = true
	return s.change(ctx, by, id, func(l *journal.Log) ([]run.Record, error) {
		records, err := run.Message(l.Task, a.event.Named(text), by.Ref(), l.Facts.Live.Revision)
		if err != nil {
			return nil, err
		}
		return append(a.records(), records...), nil
	}, a.keeping(with)...)
}

// Retry takes up a task that ended without completing. Its writes are not made again.
func (s *Service) Retry(ctx context.Context, by identity.Person, id uuid.UUID) (view.Task, error) {
	return s.change(ctx, by, id, func(l *journal.Log) ([]run.Record, error) {
		return run.Retry(l.Task, l.Facts.Live)
	})
}

// mayContinue keeps new work to the requester, since it is done in their name.
func mayContinue(l *journal.Log, by identity.Person) error {
	if !l.Task.VisibleTo(by) {
		return fault.NotFound("task")
	} else if by.Key() != l.Task.Requester.Key() {
		return fault.Forbidden("Only the requester can continue a task.")
	}
	if root := l.Task.Root(); root.Conclusion != nil {
		_, err := usable(l.Facts.Live, root.Agent, by)
		return err
	}
	return nil
}

// Cancel ends a task, without reading its log. Cancelling one that has ended changes nothing.
func (s *Service) Cancel(ctx context.Context, by identity.Person, id uuid.UUID) (view.Task, error) {
	err := s.Journal.UpdateUnread(ctx, id, func(c *journal.UnreadCommit) error {
		if !by.Sees(c.Tenant, c.Requester, c.Viewers) {
			return fault.NotFound("task")
		} else if !MayCancel(by, c.Tenant, c.Requester) {
			return fault.Forbidden("Only the requester or an admin can cancel a task.")
		}
		return projection.Stop(ctx, c, run.Cancel(by.Ref()))
	})
	if err != nil {
		return view.Task{}, err
	}
	return s.Get(ctx, by, id, 0, nil)
}

// MayCancel reports whether p may cancel a task of this tenant and requester.
func MayCancel(p identity.Person, tenant, requester string) bool {
	return p.Key() == requester || p.HasAny(tenant, identity.Admin)
}

// change is for the requester, from whom nothing is masked.
func (s *Service) change(ctx context.Context, by identity.Person, id uuid.UUID, decide func(*journal.Log) ([]run.Record, error), with ...journal.Projection) (changed view.Task, err error) {
	err = s.Engine.Update(ctx, id, func(l *journal.Log) error {
		if err := mayContinue(l, by); err != nil {
			return err
		}
		records, err := decide(l)
		l.Add(records...)
		changed = view.TaskOf(l.Task)
		return err
	}, with...)
	return changed, err
}
