package admin

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/config"
	"bridle/internal/deliver"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/spec"
)

// Deliveries holds the use cases of the outbox.
type Deliveries struct {
	Pool    *pgxpool.Pool
	Config  *config.Store
	Journal *journal.Journal
	Hub     *live.Hub
	Signer  deliver.Signer
}

// MayResend reports whether p may resend the messages of a tenant's tasks, and read why they failed.
func MayResend(p identity.Person, tenant string) bool { return p.HasAny(tenant, identity.Admin) }

// OfTask lists a task's deliveries, oldest first, for anyone who can see the task.
func (s *Deliveries) OfTask(ctx context.Context, by identity.Person, id uuid.UUID) ([]deliver.Delivery, error) {
	rows, err := db.New(s.Pool).DeliveryListOfTask(ctx, id)
	if err != nil {
		return nil, err
	}
	task, err := s.Journal.View(ctx, id)
	if err != nil {
		return nil, err
	} else if !task.VisibleTo(by) {
		return nil, fault.NotFound("task")
	}
	views := make([]deliver.Delivery, len(rows))
	for i, row := range rows {
		if views[i] = deliver.ViewOf(row); !MayResend(by, row.Tenant) {
			views[i].Error = ""
		}
	}
	return views, nil
}

// Undelivered lists what has not reached a destination, newest first.
func (s *Deliveries) Undelivered(ctx context.Context, by identity.Person, destination, cursor string) (page journal.Page[deliver.Delivery], err error) {
	if _, err := s.destination(ctx, by, destination); err != nil {
		return page, err
	}
	before := uuid.Max
	if cursor != "" {
		if before, err = uuid.Parse(cursor); err != nil {
			return page, fault.Invalid("That is not a cursor of this list.")
		}
	}
	rows, err := db.New(s.Pool).DeliveryListUndelivered(ctx, db.DeliveryListUndeliveredParams{Destination: destination, Before: before, Most: journal.PageSize + 1})
	return journal.PageOf(rows, deliver.ViewOf, func(d deliver.Delivery) string { return d.ID.String() }), err
}

// Backlog counts what is undelivered, by destination.
func (s *Deliveries) Backlog(ctx context.Context, by identity.Person) (map[string]int, error) {
	if err := Authorize(by); err != nil {
		return nil, err
	}
	rows, err := db.New(s.Pool).DeliveryCountUndelivered(ctx)
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Destination] = int(row.Count)
	}
	return counts, err
}

// Resend makes a delivery due now, under the same id.
func (s *Deliveries) Resend(ctx context.Context, by identity.Person, id uuid.UUID) (view deliver.Delivery, err error) {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return view, err
	}
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		row, err := q.DeliveryResend(ctx, id)
		if postgres.NoRow(err) || err == nil && !MayResend(by, row.Tenant) {
			return fault.NotFound("delivery")
		} else if err != nil {
			return err
		}
		if _, found := spec.Find(now.Document.Destinations, row.Destination); !found {
			return fault.Conflict("The destination %s has been removed. Add it again first.", row.Destination)
		}
		view = deliver.ViewOf(row)
		return audit.Record(ctx, q, audit.Entry{Tenant: row.Tenant, By: by.Ref(), Action: "delivery.resent", Subject: id.String(), Detail: "to " + row.Destination})
	})
	if err == nil {
		s.Hub.Publish(live.Outbox, live.Log(view.Task))
	}
	return view, err
}

// ResendAll makes all that is undelivered to a destination due now, and returns how many that is.
func (s *Deliveries) ResendAll(ctx context.Context, by identity.Person, destination string) (count int64, err error) {
	if _, err := s.destination(ctx, by, destination); err != nil {
		return 0, err
	}
	defer s.Hub.Publish(live.Outbox)
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) (err error) {
		if count, err = q.DeliveryResendUndelivered(ctx, destination); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "delivery.resent", Subject: destination, Detail: fmt.Sprint(count, " undelivered")})
	})
	return count, err
}

// SigningSecret returns the secret that Bridle made for a webhook. One that an admin gave is never shown.
func (s *Deliveries) SigningSecret(ctx context.Context, by identity.Person, destination string) (string, error) {
	to, err := s.destination(ctx, by, destination)
	if err != nil {
		return "", err
	} else if to.Kind != spec.Webhook || to.Secret != "" {
		return "", fault.Conflict("Bridle has made no secret for %s. One that was configured cannot be read back.", to.Name)
	}
	if err := audit.Record(ctx, db.New(s.Pool), audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "destination.secret_read", Subject: to.Name}); err != nil {
		return "", err
	}
	return s.Signer.Derive(to), nil
}

func (s *Deliveries) destination(ctx context.Context, by identity.Person, name string) (to spec.Destination, err error) {
	if err := Authorize(by); err != nil {
		return to, err
	}
	now, err := s.Config.Live(ctx)
	if err != nil {
		return to, err
	}
	to, found := spec.Find(now.Document.Destinations, name)
	if !found {
		return to, fault.NotFound("destination")
	}
	return to, nil
}
