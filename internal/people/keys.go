package people

import (
	"context"
	"log/slog"
	"time"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/postgres"
)

const (
	// KeyNotice is how long a new key is published before it signs, so that servers which cache the keys have it.
	KeyNotice = 15 * time.Minute

	keysChanged live.Topic = "keys"
	keysPoll               = 10 * time.Second
)

func mayHandleKeys(by identity.Person) error {
	if !by.IsOperator() {
		return fault.Forbidden("Only an admin of the tenant %q can see or rotate the signing keys.", identity.DefaultTenant)
	}
	return nil
}

// SigningKeys lists the published keys, latest first.
func (s *Service) SigningKeys(ctx context.Context, by identity.Person) ([]auth.Key, error) {
	if err := mayHandleKeys(by); err != nil {
		return nil, err
	}
	return s.Keys.Refresh(ctx)
}

// RotateKey adds a signing key. With revoke it signs at once, and every other key is withdrawn.
func (s *Service) RotateKey(ctx context.Context, by identity.Person, revoke bool) ([]auth.Key, error) {
	if err := mayHandleKeys(by); err != nil {
		return nil, err
	}
	err := postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		action, signsFrom := "key.rotated", time.Now().Add(KeyNotice)
		if revoke {
			action, signsFrom = "key.revoked", time.Now()
			if err := q.SigningKeyDeleteAll(ctx); err != nil {
				return err
			}
		}
		id, err := s.Keys.Add(ctx, q, signsFrom)
		if err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: action, Detail: "new key: " + id})
	})
	if err != nil {
		return nil, err
	}
	s.Hub.Publish(keysChanged)
	return s.Keys.Refresh(ctx)
}

// WatchKeys follows the rotations made on other nodes, until ctx ends.
func (s *Service) WatchKeys(ctx context.Context, log *slog.Logger) {
	changed, unwatch := s.Hub.Watch(keysChanged)
	defer unwatch()
	for {
		select {
		case <-changed:
		case <-time.After(keysPoll):
		case <-ctx.Done():
			return
		}
		if _, err := s.Keys.Refresh(ctx); err != nil && ctx.Err() == nil {
			log.Warn("the signing keys could not be read again", "error", err)
		}
	}
}
