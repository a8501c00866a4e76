// Package audit records who did what, in the same transaction as the deed.
package audit

import (
	"context"

	"bridle/db"
	"bridle/internal/identity"
	"bridle/internal/value"
)

// An Entry is one thing that someone did, or was refused.
type Entry struct {
	// Tenant is the one whose staff may read the entry.
	Tenant string
	By     identity.Ref
	// Action is such as "config.changed" or "approval.approve".
	Action  string
	Subject string
	Detail  string
}

// Record writes an entry. If that fails, the caller must not go on.
func Record(ctx context.Context, q *db.Queries, e Entry) error {
	return q.AuditInsert(ctx, db.AuditInsertParams{
		Tenant: e.Tenant, Actor: e.By.Key, ActorName: value.Clean(e.By.Name, 300),
		Action: e.Action, Subject: value.Clean(e.Subject, 300), Detail: value.Clean(e.Detail, 64<<10),
	})
}
