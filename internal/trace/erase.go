package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/people"
	"bridle/internal/plan"
	"bridle/internal/postgres"
	"bridle/internal/run"
	"bridle/internal/value"
)

const (
	// standIn takes the place of an erased person's name.
	standIn = "An erased person"
	// windDownFor is how long an erasure waits for a cancelled task's calls to end.
	windDownFor = 20 * time.Second
)

// errMoved means that the task was not as the eraser last saw it.
var errMoved = errors.New("the task has changed")

// EraseTask cancels a task if need be, and then removes all that Bridle holds of it.
func (s *Service) EraseTask(ctx context.Context, by identity.Person, id uuid.UUID) error {
	view, err := s.Journal.View(ctx, id)
	if err != nil {
		return err
	} else if !view.VisibleTo(by) {
		return fault.NotFound("task")
	} else if !by.HasAny(view.Tenant, identity.Admin) {
		return fault.Forbidden("Only an admin can erase a task.")
	}
	return s.cancelAndErase(ctx, by.Ref(), id, "at an admin's request")
}

func (s *Service) cancelAndErase(ctx context.Context, by identity.Ref, id uuid.UUID, why string) error {
	for end := time.Now().Add(windDownFor); time.Now().Before(end); {
		log, err := s.Journal.Update(ctx, id, func(l *journal.Log) error {
			l.Add(run.Cancel(l.Task, by)...)
			return nil
		})
		if err != nil {
			return err
		}
		if err := s.erase(ctx, by, log.Task, why); !errors.Is(err, errMoved) {
			return err
		} else if !live.Pause(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
	return fault.Conflict("The task %s was cancelled, but has not stopped yet. Erase it again in a moment.", id)
}

// erase empties a finished task's log, and takes the place after its end. A worker or a person who
// then tries to append loses, as to any other writer, and finds the task gone.
func (s *Service) erase(ctx context.Context, by identity.Ref, t *run.Task, why string) error {
	if t.Active || t.Status() != run.Finished {
		return errMoved
	} else if len(t.Open()) > 0 && t.Trial() == nil {
		return fault.Conflict("A write of the task %s may or may not have happened. Settle that in the inbox first: erasing would lose the only record of it.", t.ID)
	}
	if err := s.eraseScenarios(ctx, by, t); err != nil { // first, so that a failure leaves the task to be erased again
		return err
	}
	err := s.inTurn(ctx, func(q *db.Queries) error {
		if fenced, err := q.ErasureFence(ctx, db.ErasureFenceParams{Task: t.ID, Seq: t.Seq + 1}); err != nil {
			return err
		} else if fenced == 0 {
			return errMoved
		}
		if err := q.ErasureOfTask(ctx, t.ID); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: t.Requester.Tenant, By: by, Action: "task.erased", Subject: t.ID.String(), Detail: why})
	})
	if err != nil {
		return err
	}
	s.Hub.Publish(live.Log(t.ID), live.Status(t.ID), live.Inbox)
	return s.removeFiles(ctx, t.ID)
}

// eraseScenarios removes the scenarios that were made from a task, with their trials.
func (s *Service) eraseScenarios(ctx context.Context, by identity.Ref, t *run.Task) error {
	err := postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		removed, err := q.ErasureOfScenarios(ctx, db.ErasureOfScenariosParams{Task: &t.ID, StandIn: "An erased scenario"})
		if err != nil || removed == 0 {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{
			Tenant: identity.DefaultTenant, By: by, Action: "scenario.removed", Subject: t.ID.String(), Detail: plan.Count(int(removed), "scenario") + " made from this task, with its erasure",
		})
	})
	if err != nil {
		return err
	}
	trials, err := db.New(s.Pool).ErasureListTrials(ctx, t.ID)
	for _, trial := range trials {
		if err := s.cancelAndErase(ctx, by, trial, "with the task that its scenario was made from"); err != nil && !errors.Is(err, fault.ErrNotFound) {
			return err
		}
	}
	return err
}

// removeFiles is tried again by the sweep until it succeeds.
func (s *Service) removeFiles(ctx context.Context, task uuid.UUID) error {
	if err := s.RemoveFiles(task); err != nil {
		// The error may name a file, and a file's name is content.
		return fmt.Errorf("the workspace of the erased task %s could not be removed: %w", task, cmp.Or(errors.Unwrap(err), err))
	}
	return db.New(s.Pool).ErasureFilesRemoved(ctx, task)
}

// Erased says how much an erasure removed.
type Erased struct {
	Tasks int `json:"tasks"`
}

// ErasePerson removes a person's tasks, memory and account, and their name from the records that stay.
// who is a user's email or id, or the key of a service's customer. After a failure it can be repeated.
func (s *Service) ErasePerson(ctx context.Context, by identity.Person, who string) (erased Erased, err error) {
	person, err := s.Subject(ctx, by, who)
	if err != nil {
		return erased, err
	}
	if person.Service == "" { // first, so that they start nothing more
		if _, err := s.People.Update(ctx, by, uuid.MustParse(person.ID), people.Change{Disabled: new(true)}); err != nil {
			return erased, err
		}
	}
	tasks, err := db.New(s.Pool).ErasureListOfRequester(ctx, person.Key())
	if err != nil {
		return erased, err
	}
	for _, task := range tasks {
		if err := s.cancelAndErase(ctx, by.Ref(), task, "with its requester"); err == nil {
			erased.Tasks++
		} else if !errors.Is(err, fault.ErrNotFound) {
			return erased, err
		}
	}
	if _, err := s.catchUp(ctx, longestLag); err != nil { // the index says where else they acted
		return erased, err
	}
	return erased, s.inTurn(ctx, func(q *db.Queries) error {
		if err := forget(ctx, q, person); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: person.Tenant, By: by.Ref(), Action: "person.erased", Subject: person.Key(), Detail: plan.Count(erased.Tasks, "task")})
	})
}

func forget(ctx context.Context, q *db.Queries, p identity.Person) error {
	others, err := q.TraceListNaming(ctx, db.TraceListNamingParams{Term: hashOf(ofActor + p.Key()), Key: p.Key()})
	if err != nil {
		return err
	}
	for _, task := range others {
		if err := errors.Join(journal.Rename(ctx, q, task, identity.Ref{Key: p.Key(), Name: standIn}), q.TraceBacklogAdd(ctx, task), q.ErasureOfTerms(ctx, task)); err != nil {
			return err
		}
	}
	if err := q.MemoryErase(ctx, p.Key()); err != nil {
		return err
	}
	params := db.ErasureOfPersonParams{Key: p.Key(), StandIn: standIn}
	if p.Service == "" {
		params.Account, params.Names = new(uuid.MustParse(p.ID)), []string{p.Ref().Name, p.Email}
	}
	return q.ErasureOfPerson(ctx, params)
}

// Subject finds the person whom an admin would erase.
func (s *Service) Subject(ctx context.Context, by identity.Person, who string) (p identity.Person, err error) {
	if !by.HasAny(by.Tenant, identity.Admin) {
		return p, fault.Forbidden("Only an admin can erase a person.")
	}
	q, who := db.New(s.Pool), value.Clean(strings.TrimSpace(who), 1000)
	var user db.User
	if key := strings.SplitN(who, "/", 3); len(key) == 3 && uuid.Validate(key[0]) == nil {
		p = identity.Person{Service: key[0], Tenant: key[1], ID: key[2]}
	} else if id, notID := uuid.Parse(who); notID == nil {
		user, err = q.UserGet(ctx, id)
	} else {
		user, err = q.UserGetByEmail(ctx, strings.ToLower(who))
	}
	if p.Service == "" {
		p = auth.PersonOf(user)
	}
	switch {
	case postgres.NoRow(err), err == nil && !by.HasAny(p.Tenant, identity.Admin):
		return p, fault.NotFound("person")
	case p.Key() == by.Key():
		return p, fault.Conflict("You cannot erase yourself. Ask another admin.")
	}
	return p, err
}
