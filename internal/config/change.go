package config

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"bridle/internal/fault"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Preview returns what a change would make of the live configuration, and the same with its secrets
// revealed. It stores nothing.
func (s *Store) Preview(ctx context.Context, change spec.Change) (spec.Snapshot, spec.Document, error) {
	now, err := s.Live(ctx)
	if err != nil {
		return spec.Snapshot{}, spec.Document{}, err
	}
	next, secrets, err := spec.Apply(now.Snapshot, now.secrets, change, s.builtins)
	return next, next.Document.Reveal(secrets), err
}

// Change makes a new revision live: all of the change, or none. One that changes nothing makes none.
func (s *Store) Change(ctx context.Context, by identity.Ref, change spec.Change) (*Live, error) {
	err := postgres.InTx(ctx, s.pool, func(q *db.Queries) error {
		head, err := q.HeadLock(ctx)
		if err != nil {
			return err
		}
		if change.Base != 0 && change.Base != head.Revision {
			return fault.Conflict("The configuration was changed meanwhile. Look at it again.")
		}
		secrets, err := s.open(head.Secrets)
		if err != nil {
			return err
		}
		base, err := readSnapshot(ctx, q, head.Revision)
		if err != nil {
			return err
		}
		next, kept, err := spec.Apply(base, secrets, change, s.builtins)
		if err != nil || bytes.Equal(encode(base), encode(next)) && maps.Equal(secrets, kept) {
			return err
		}
		summary := summarize(change)
		revision, err := q.RevisionInsert(ctx, db.RevisionInsertParams{Snapshot: encode(next), Author: value.Clean(by.Name, 300), Summary: summary})
		if err != nil {
			return err
		}
		if err := q.HeadMove(ctx, db.HeadMoveParams{Revision: revision, Secrets: s.box.Seal(secretsPurpose, encode(kept))}); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{
			Tenant: identity.DefaultTenant, By: by, Action: "config.changed", Subject: summary, Detail: Difference(&base.Document, &next.Document),
		})
	})
	if err != nil {
		return nil, err
	}
	s.hub.Publish(live.Config)
	return s.Live(ctx)
}

func encode[T spec.Snapshot | spec.Secrets](stored T) []byte {
	encoded, _ := json.Marshal(stored, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // spec.Apply has encoded it once already
	return encoded
}

func summarize(change spec.Change) string {
	var words []string
	if change.Note != "" {
		words = append(words, change.Note)
	}
	for _, ref := range change.Put.Refs() {
		words = append(words, ref.Section+"/"+ref.Key)
	}
	for _, ref := range change.Remove {
		words = append(words, "removed "+ref.Section+"/"+ref.Key)
	}
	for _, server := range slices.Sorted(maps.Keys(change.Listings)) {
		words = append(words, "tools of "+server)
	}
	return value.Clean(strings.Join(words, ", "), 300)
}
