// Package trace holds the use cases that read a task's log as a record, and that search and count all logs.
package trace

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/auth"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/run/mask"
	"bridle/internal/spec"
	"bridle/internal/trace/explain"
	"bridle/internal/value"
)

// A Service holds the use cases.
type Service struct {
	Pool    *pgxpool.Pool
	Journal *journal.Journal
	Config  *config.Store
	Log     *slog.Logger
	// Observe is shown each task once its events after the first so many have been indexed.
	Observe func(ctx context.Context, t *explain.Timeline, after int)

	// turn keeps this node's indexers from holding a connection each while they wait for the lock.
	turn  sync.Mutex
	reads recentReads
}

// MayRead reports whether p may read the trace of a task that p can see.
func MayRead(p identity.Person, tenant string) bool {
	return p.HasAny(tenant, identity.Admin, identity.Auditor, identity.TraceReader)
}

// Oversees reports whether p may read every trace of p's tenant, and their totals.
func Oversees(p identity.Person) bool { return p.HasAny(p.Tenant, identity.Admin, identity.Auditor) }

// scope returns the tenant that a reader is kept to, or nothing for all. It forgives spaces and case in a typed name.
func (s *Service) scope(ctx context.Context, by identity.Person, tenant string) (string, error) {
	tenant = value.Clean(strings.TrimSpace(tenant), 300)
	switch everyTenant := by.Tenant == identity.DefaultTenant && Oversees(by); {
	case everyTenant && tenant == "":
		return "", nil
	case everyTenant:
		alike, err := auth.TenantAlike(ctx, db.New(s.Pool), tenant)
		return cmp.Or(alike, tenant), err
	case tenant != "" && !strings.EqualFold(tenant, by.Tenant):
		return "", fault.NotFound("tenant")
	}
	return by.Tenant, nil
}

// A Reading names the trace that someone wants.
type Reading struct {
	Task uuid.UUID
	// Unmasked asks for the masked values too, which only an admin is given.
	Unmasked bool
}

// Open returns a task's trace, and records that it was read.
func (s *Service) Open(ctx context.Context, by identity.Person, r Reading) (*explain.Trace, error) {
	log, err := s.Journal.Read(ctx, db.New(s.Pool), r.Task)
	if err != nil {
		return nil, err
	}
	return s.show(ctx, by, log, r.Unmasked)
}

// Follow returns a function that gives the trace as it stands, and reads only what is new since its last call.
func (s *Service) Follow(task uuid.UUID) func(context.Context, identity.Person) (*explain.Trace, error) {
	log := s.Journal.Unread(task)
	return func(ctx context.Context, by identity.Person) (*explain.Trace, error) {
		if err := s.Journal.Sync(ctx, log); err != nil {
			return nil, err
		}
		return s.show(ctx, by, log, false)
	}
}

func (s *Service) show(ctx context.Context, by identity.Person, log *journal.Log, unmasked bool) (*explain.Trace, error) {
	q, task := db.New(s.Pool), log.Task
	entry := audit.Entry{Tenant: task.Requester.Tenant, By: by.Ref(), Action: "trace.read", Subject: task.ID.String()}
	if !task.VisibleTo(by) || !MayRead(by, entry.Tenant) {
		return nil, fault.NotFound("task")
	} else if unmasked && !by.HasAny(entry.Tenant, identity.Admin) {
		return nil, fault.Forbidden("Only an admin can read what is masked.")
	} else if unmasked {
		entry.Action = "trace.unmasked"
	}
	if err := s.reads.record(ctx, q, entry); err != nil {
		return nil, err
	}
	now, err := s.Config.Live(ctx)
	if err != nil {
		return nil, err
	}
	trace, err := s.traceOf(ctx, log, now.Config)
	if err != nil {
		return nil, err
	} else if unmasked {
		trace.Mask = nil
	}
	deliveries, err := q.DeliveryListOfTask(ctx, task.ID)
	for _, d := range deliveries {
		delivery := explain.Delivery{
			Destination: d.Destination, Event: d.Type, Run: d.Run, State: explain.DeliveryState(d.State),
			Attempts: d.Attempts, Problem: d.Error, At: d.CreatedAt.UTC(),
		}
		if d.AttemptedAt != nil {
			delivery.Ended = d.AttemptedAt.UTC()
		}
		// A delivery can be newer than the log that was read.
		if task.Run(d.Run) != nil {
			trace.Deliveries = append(trace.Deliveries, delivery)
		}
	}
	return trace, err
}

func (s *Service) traceOf(ctx context.Context, log *journal.Log, now *spec.Config) (_ *explain.Trace, err error) {
	trace := &explain.Trace{
		Task: log.Task, Records: log.Records, Err: log.Err, Pinned: map[int64]*spec.Config{},
		Mask: mask.New(now.Document.Tenant(log.Task.Requester.Tenant).Mask, log.Task, log.Records),
	}
	for _, r := range log.Task.Runs {
		if trace.Pinned[r.Revision], err = s.Config.Revision(ctx, r.Revision); err != nil {
			return nil, err
		}
	}
	return trace, log.Err()
}

// sameVisit is how long one entry in the audit log stands for a person's further reads of a trace.
const sameVisit = 10 * time.Minute

// recentReads keeps a live page, or a walk through its rows, from filling the audit log.
type recentReads struct {
	mu    sync.Mutex
	since time.Time
	seen  map[audit.Entry]bool
}

func (r *recentReads) record(ctx context.Context, q *db.Queries, entry audit.Entry) error {
	r.mu.Lock()
	if time.Since(r.since) > sameVisit {
		r.since, r.seen = time.Now(), map[audit.Entry]bool{}
	}
	seen := r.seen[entry]
	r.mu.Unlock()
	if seen {
		return nil
	} else if err := audit.Record(ctx, q, entry); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[entry] = true
	return nil
}
