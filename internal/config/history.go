package config

import (
	"context"

	"bridle/db"
	"bridle/internal/spec"
)

// Snapshot returns what a revision holds, without the cost of compiling it.
func (s *Store) Snapshot(ctx context.Context, revision int64) (spec.Snapshot, error) {
	return readSnapshot(ctx, db.New(s.pool), revision)
}
