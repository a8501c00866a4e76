package api

import (
	"context"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/web/site"
)

// Doctor mounts the check of an installation.
func Doctor(s *site.Site, doctor *admin.Doctor) {
	site.Operation(s, "POST /doctor", "Check the database, the key, the sandbox, the models and the servers",
		func(ctx context.Context, by identity.Person, _ *struct{}) (journal.Page[admin.Finding], error) {
			findings, err := doctor.Examine(ctx, by)
			return journal.Page[admin.Finding]{Items: findings}, err
		})
}
