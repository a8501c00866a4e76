package config

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/fault"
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

// ErrMoved refuses a change whose Base is no longer the live revision.
var ErrMoved = fault.Conflict("The configuration was changed meanwhile. Look at it again.")

// Change makes a new revision live: all of the change, or none. One that changes nothing makes none.
// One with a From must have been through Rebase.
func (s *Store) Change(ctx context.Context, by identity.Ref, change spec.Change) (*Live, error) {
	if err := postgres.InTx(ctx, s.pool, func(q *db.Queries) error { return s.ChangeIn(ctx, q, by, change) }); err != nil {
		return nil, err
	}
	s.hub.Publish(live.Config)
	return s.Live(ctx)
}

// ChangeIn is Change in the caller's transaction, after which the caller publishes live.Config.
func (s *Store) ChangeIn(ctx context.Context, q *db.Queries, by identity.Ref, change spec.Change) error {
	head, err := q.HeadLock(ctx)
	if err != nil {
		return err
	} else if change.Base != 0 && change.Base != head.Revision {
		return ErrMoved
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
	if err := s.follow(ctx, q, base, change.Rename); err != nil {
		return err
	}
	row := db.RevisionInsertParams{Snapshot: encode(next), Author: value.Clean(by.Name, 300), Summary: summarize(change)}
	s.noteUnseen(&row, change.Rename, secrets, kept)
	revision, err := q.RevisionInsert(ctx, row)
	if err != nil {
		return err
	}
	if err := q.HeadMove(ctx, db.HeadMoveParams{Revision: revision, Secrets: s.box.Seal(secretsPurpose, encode(kept))}); err != nil {
		return err
	}
	if s.Watcher != nil {
		configs := sync.OnceValues(func() (_, _ *spec.Config) {
			return spec.Compile(head.Revision, base, s.builtins), spec.Compile(revision, next, s.builtins)
		})
		if err := s.Watcher(ctx, q, by, configs); err != nil {
			return err
		}
	}
	return audit.Record(ctx, q, audit.Entry{
		Tenant: identity.DefaultTenant, By: by, Action: "config.changed", Subject: row.Summary, Detail: Difference(&base.Document, &next.Document),
	})
}

func encode[T spec.Snapshot | spec.Secrets | []spec.Rename | []string](stored T) []byte {
	encoded, _ := json.Marshal(stored, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // spec.Apply has encoded it once already
	return encoded
}

func summarize(change spec.Change) string {
	var words []string
	if change.Note != "" {
		words = append(words, change.Note)
	}
	for _, r := range change.Rename {
		if r.Section == spec.People {
			words = append(words, "followed a change of email")
		} else {
			words = append(words, fmt.Sprint("renamed ", r.Ref, " to ", r.Inverse().Ref))
		}
	}
	for _, ref := range change.Puts() {
		if !slices.ContainsFunc(change.Rename, func(r spec.Rename) bool { return r.Inverse().Ref == ref }) {
			words = append(words, ref.String())
		}
	}
	for _, ref := range change.Remove {
		words = append(words, "removed "+ref.String())
	}
	for _, server := range value.Keys(change.Listings) {
		words = append(words, "tools of "+server)
	}
	return value.Clean(strings.Join(words, ", "), 300)
}

// Locked returns the live snapshot, which no other change can replace until the transaction ends.
func (s *Store) Locked(ctx context.Context, q *db.Queries) (spec.Snapshot, error) {
	head, err := q.HeadLock(ctx)
	if err != nil {
		return spec.Snapshot{}, err
	}
	return readSnapshot(ctx, q, head.Revision)
}
