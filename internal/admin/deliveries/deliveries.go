// Package deliveries shows what has been sent to destinations, and sends it again.
package deliveries

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/audit"
	"bridle/internal/channel/webhook"
	"bridle/internal/config"
	"bridle/internal/deliver"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/projection"
	"bridle/internal/spec"
	"bridle/internal/view"
)

// A Service holds the use cases.
type Service struct {
	Pool   *pgxpool.Pool
	Config *config.Store
	Hub    *live.Hub
	Signer webhook.Signer
}

// MayResend reports whether p may resend the messages of a tenant's tasks, and read why they failed.
func MayResend(p identity.Person, tenant string) bool { return p.HasAny(tenant, identity.Admin) }

// OfTask lists a task's deliveries, oldest first, for anyone who can see the task.
func (s *Service) OfTask(ctx context.Context, by identity.Person, id uuid.UUID) ([]deliver.Delivery, error) {
	rows, err := db.New(s.Pool).DeliveryListOfTask(ctx, id)
	if err != nil {
		return nil, err
	}
	task, err := projection.Task(ctx, db.New(s.Pool), id)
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
func (s *Service) Undelivered(ctx context.Context, by identity.Person, destination, cursor string) (page view.Page[deliver.Delivery], err error) {
	if _, err := s.destination(ctx, by, destination); err != nil {
		return page, err
	}
	before, err := view.Before(cursor)
	if err != nil {
		return page, err
	}
	rows, err := db.New(s.Pool).DeliveryListUndelivered(ctx, db.DeliveryListUndeliveredParams{Destination: destination, Before: before, Most: view.PageSize + 1})
	return view.PageOf(rows, deliver.ViewOf, func(d deliver.Delivery) string { return d.ID.String() }), err
}

// A Backlog counts the messages that have not reached a destination: those whose last attempt failed, and those that wait for one.
type Backlog struct{ Undelivered, Pending int }

// Backlogs returns each destination's backlog, also if the destination has been removed.
func (s *Service) Backlogs(ctx context.Context, by identity.Person) (map[string]Backlog, error) {
	if err := admin.Authorize(by); err != nil {
		return nil, err
	}
	failed, err := db.New(s.Pool).DeliveryCountUndelivered(ctx, "")
	if err != nil {
		return nil, err
	}
	backlogs := map[string]Backlog{}
	for _, row := range failed {
		backlogs[row.Destination] = Backlog{Undelivered: int(row.Count)}
	}
	pending, err := db.New(s.Pool).DeliveryCountPending(ctx)
	for _, row := range pending {
		backlogs[row.Destination] = Backlog{backlogs[row.Destination].Undelivered, int(row.Count)}
	}
	return backlogs, err
}

// Resend makes a delivery due now, under the same id, unless it is on its way. One that has arrived is refused, unless evenIfDelivered.
func (s *Service) Resend(ctx context.Context, by identity.Person, id uuid.UUID, evenIfDelivered bool) (resent deliver.Delivery, err error) {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return resent, err
	}
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		row, err := q.DeliveryLock(ctx, id)
		if postgres.NoRow(err) || err == nil && !MayResend(by, row.Tenant) {
			return fault.NotFound("delivery")
		} else if err != nil {
			return err
		}
		if _, found := spec.Find(now.Document.Destinations, row.Destination); !found {
			return fault.Conflict("The destination %s has been removed. Add it again first.", row.Destination)
		}
		if resent = deliver.ViewOf(row); resent.State == deliver.Delivered && !evenIfDelivered {
			return fault.Conflict("This message has been delivered, so it was not sent again.")
		} else if row.Sending {
			return nil
		}
		if row, err = q.DeliveryResend(ctx, id); err != nil {
			return err
		} else if err := q.DeliveryEndWait(ctx, row.Destination); err != nil {
			return err
		}
		resent = deliver.ViewOf(row)
		return audit.Record(ctx, q, audit.Entry{Tenant: row.Tenant, By: by.Ref(), Action: "delivery.resent", Subject: id.String(), Detail: "to " + row.Destination})
	})
	if err == nil {
		s.Hub.Publish(live.Outbox, live.Log(resent.Task))
	}
	return resent, err
}

// ResendAll makes all that is undelivered to a destination due now, and returns how many that is.
func (s *Service) ResendAll(ctx context.Context, by identity.Person, destination string) (count int64, err error) {
	if _, err := s.destination(ctx, by, destination); err != nil {
		return 0, err
	}
	defer s.Hub.Publish(live.Outbox)
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) (err error) {
		if count, err = q.DeliveryResendUndelivered(ctx, destination); err != nil {
			return err
		} else if err := q.DeliveryEndWait(ctx, destination); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "delivery.resent", Subject: destination, Detail: fmt.Sprint(count, " undelivered")})
	})
	return count, err
}

// SigningSecret returns the secret that Bridle made for a webhook. One that an admin gave is never shown.
func (s *Service) SigningSecret(ctx context.Context, by identity.Person, destination string) (string, error) {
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

func (s *Service) destination(ctx context.Context, by identity.Person, name string) (to spec.Destination, err error) {
	if err := admin.Authorize(by); err != nil {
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
