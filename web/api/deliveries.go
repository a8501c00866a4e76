package api

import (
	"context"

	"bridle/internal/admin/deliveries"
	"bridle/internal/admin/restore"
	"bridle/internal/deliver"
	"bridle/internal/identity"
	"bridle/internal/schedule"
	"bridle/internal/view"
	"bridle/web/site"
)

type undeliveredInput struct {
	Name string `path:"name"`
	site.Paged
}

type resendInput struct {
	site.ByID
	EvenIfDelivered bool `query:"even_if_delivered" doc:"Without it, a message that has arrived is refused."`
}

type signingSecret struct {
	Secret string `json:"secret"`
}

type resent struct {
	Count int64 `json:"count"`
}

type resumeInput struct {
	Body struct {
		Cancel bool `json:"cancel_unfinished" doc:"Cancel the tasks that were unfinished at the backup, in place of carrying them on."`
	}
}

// Deliveries mounts the calls of the outbox.
func Deliveries(s *site.Site, outbox *deliveries.Service) {
	site.Operation(s, "GET /tasks/{id}/deliveries", "List a task's deliveries", onePage(byID(outbox.OfTask)))
	site.Operation(s, "POST /deliveries/{id}/resend", "Send a delivery again now, under the same id",
		func(ctx context.Context, by identity.Person, in *resendInput) (deliver.Delivery, error) {
			return outbox.Resend(ctx, by, site.ID(in.ID), in.EvenIfDelivered)
		})
	site.Operation(s, "GET /destinations/{name}/undelivered", "List what has not reached a destination, newest first",
		func(ctx context.Context, by identity.Person, in *undeliveredInput) (view.Page[deliver.Delivery], error) {
			return outbox.Undelivered(ctx, by, in.Name, in.Cursor)
		})
	site.Operation(s, "POST /destinations/{name}/resend", "Send again all that has not reached a destination",
		func(ctx context.Context, by identity.Person, in *ByName) (resent, error) {
			count, err := outbox.ResendAll(ctx, by, in.Name)
			return resent{count}, err
		})
	site.Operation(s, "GET /destinations/{name}/secret", "Get the signing secret that Bridle made for a webhook",
		func(ctx context.Context, by identity.Person, in *ByName) (signingSecret, error) {
			secret, err := outbox.SigningSecret(ctx, by, in.Name)
			return signingSecret{secret}, err
		})
}

// Schedules mounts the call that says where schedules stand.
func Schedules(s *site.Site, schedules *schedule.Service) {
	site.Operation(s, "GET /schedules", "List the schedules, with their last and next times", onePage(noInput(schedules.Statuses)))
	site.Operation(s, "POST /schedules/{name}/run", "Start a schedule's task now, as its requester", byName(schedules.RunNow))
}

// Restoration mounts the calls of a restored copy.
func Restoration(s *site.Site, restoration *restore.Service) {
	site.Operation(s, "GET /pause", "Say whether Bridle is paused after a restore", noInput(restoration.Status))
	site.Operation(s, "POST /resume", "Let a restored copy start work",
		func(ctx context.Context, by identity.Person, in *resumeInput) (site.Done, error) {
			return site.Done{}, restoration.Resume(ctx, by, in.Body.Cancel)
		})
}
