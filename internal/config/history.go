package config

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"bridle/db"
	"bridle/internal/confirm"
	"bridle/internal/fault"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Snapshot returns what a revision holds, without the cost of compiling it.
func (s *Store) Snapshot(ctx context.Context, revision int64) (spec.Snapshot, error) {
	return readSnapshot(ctx, db.New(s.pool), revision)
}

// SecretsKeptFor is how long a secret that was replaced or removed can be restored.
const SecretsKeptFor = 7 * 24 * time.Hour

const replacedPurpose = "replaced secrets"

// noteUnseen adds to a revision what its snapshot does not show.
func (s *Store) noteUnseen(row *db.RevisionInsertParams, renames []spec.Rename, before, after spec.Secrets) {
	if len(renames) > 0 {
		row.Renames = encode(renames)
	}
	replaced, either := spec.Secrets{}, maps.Clone(after)
	maps.Copy(either, before)
	changed := slices.DeleteFunc(value.Keys(either), func(id string) bool { return before[id] == after[id] })
	for _, id := range changed {
		if before[id] != "" {
			replaced[id] = before[id]
		}
	}
	if len(changed) > 0 {
		row.ChangedSecrets = encode(changed)
	}
	if len(replaced) > 0 {
		row.Replaced = s.box.Seal(replacedPurpose, encode(replaced))
	}
}

// ForgetSecrets deletes the former secrets whose time is up.
func (s *Store) ForgetSecrets(ctx context.Context, now time.Time) error {
	return db.New(s.pool).RevisionForgetSecrets(ctx, now.Add(-SecretsKeptFor))
}

// Since reads the revisions that follow one, up to and with the last.
func (s *Store) Since(ctx context.Context, revision, last int64) (spec.Since, error) {
	return s.since(ctx, db.New(s.pool), revision, last)
}

// FormerEmails lists the emails that the configuration has followed to this one.
func (s *Store) FormerEmails(ctx context.Context, q *db.Queries, email string) (former []string, err error) {
	all, err := s.since(ctx, q, 0, math.MaxInt64)
	for _, r := range slices.Backward(all.Renames) {
		if r.Section == spec.People && r.To == email {
			email, former = r.Key, append(former, r.Key)
		}
	}
	return former, err
}

func (s *Store) since(ctx context.Context, q *db.Queries, revision, last int64) (since spec.Since, err error) {
	rows, err := q.RevisionListBetween(ctx, db.RevisionListBetweenParams{After: revision, Last: last})
	since.FormerSecrets = spec.Secrets{}
	for _, row := range rows {
		var renames []spec.Rename
		var changed []string
		var replaced spec.Secrets
		if row.Replaced != nil {
			if row.Replaced, err = s.box.Open(replacedPurpose, row.Replaced); err != nil {
				return since, err
			}
		}
		if err := errors.Join(decode(row.Renames, &renames), decode(row.ChangedSecrets, &changed), decode(row.Replaced, &replaced)); err != nil {
			return since, err
		}
		since.Renames = append(since.Renames, renames...)
		for _, id := range changed {
			if !slices.Contains(since.ChangedSecrets, id) { // the first change replaced the value that is meant
				since.ChangedSecrets, since.FormerSecrets[id] = append(since.ChangedSecrets, id), replaced[id]
			}
		}
	}
	return since, err
}

func decode[T any](stored []byte, target *T) error {
	if stored == nil {
		return nil
	}
	return json.Unmarshal(stored, target)
}

// Rebase returns the change that makes to now only the edits that change made to its From.
func (s *Store) Rebase(ctx context.Context, now *spec.Config, change spec.Change, arbiter *confirm.Arbiter) (spec.Change, error) {
	if change.From == 0 {
		return change, nil
	}
	began, err := s.Snapshot(ctx, change.From)
	if errors.Is(err, fault.ErrNotFound) || change.From > now.Revision {
		return change, fault.Invalid("There is no revision %d for the change to have begun from.", change.From)
	} else if err != nil {
		return change, err
	}
	since, err := s.Since(ctx, change.From, now.Revision)
	if err != nil {
		return change, err
	}
	change.Base = cmp.Or(change.Base, now.Revision)
	return change.Over(now.Snapshot, began, since, arbiter, s.builtins)
}
