package config

import (
	"context"

	"bridle/db"
	"bridle/internal/secret"
)

// CheckKey fails unless box holds the key that the database was set up with.
func CheckKey(ctx context.Context, q *db.Queries, box *secret.Box) error {
	head, err := q.HeadGetSecrets(ctx)
	if err == nil {
		_, err = box.Open(secretsPurpose, head.Secrets)
	}
	return err
}
