package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/admin"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/yamldoc"
)

// A Return says how to go back.
type Return struct {
	// Seen, unless zero, must be the revision in force for a roll-back.
	Seen int64
	// Secrets gives values for those that Bridle no longer has, by names such as "models/default/api_key".
	Secrets map[string]spec.Secret
	DryRun  bool
}

// RollBack makes every item what it was in a revision.
func (s *Service) RollBack(ctx context.Context, by identity.Person, id int64, how Return) (admin.Applied, error) {
	v, err := s.visit(ctx, by, id)
	if err != nil {
		return admin.Applied{}, err
	} else if how.Seen != 0 && how.Seen != v.live.Revision {
		return admin.Applied{}, fault.Conflict("The configuration has changed since you looked. Read the difference again.")
	}
	since, err := s.Admin.Config.Since(ctx, id, v.live.Revision)
	if err != nil {
		return admin.Applied{}, err
	}
	change := s.back(v.live.Snapshot, v.then, since)
	change.Base, change.Note = v.live.Revision, fmt.Sprint("Rolled back to revision ", id)
	return s.submit(ctx, by, change, 0, how)
}

// Undo takes back what one revision changed, and leaves the rest.
func (s *Service) Undo(ctx context.Context, by identity.Person, id int64, how Return) (admin.Applied, error) {
	v, err := s.visit(ctx, by, id)
	if err != nil {
		return admin.Applied{}, err
	}
	since, err := s.Admin.Config.Since(ctx, v.previous, id)
	if err != nil {
		return admin.Applied{}, err
	}
	change := s.back(v.then, v.before, since)
	if len(change.Rename)+len(change.Remove)+len(change.Put.Refs())+len(change.Unknown) == 0 {
		return admin.Applied{}, fault.Conflict("Revision %d has nothing that can be undone. Accepted tools stay accepted, and an email is changed on its owner's page.", id)
	}
	change.Note = fmt.Sprint("Undid revision ", id)
	applied, err := s.submit(ctx, by, change, id, how)
	if err == nil && !how.DryRun && applied.Revision == v.live.Revision {
		return applied, fault.Conflict("Nothing was changed: what revision %d did has already been undone or replaced.", id)
	}
	return applied, err
}

// back returns the change that leads from a later snapshot to an earlier one. It takes renames back as renames, so
// that documents, sign-ins and scenarios follow.
func (s *Service) back(later, earlier spec.Snapshot, between spec.Since) spec.Change {
	// An account keeps its new email, so what ran in its name must too.
	var renames, emails []spec.Rename
	for _, r := range slices.Backward(between.Renames) {
		if r.Section == spec.People {
			emails = slices.Insert(emails, 0, r)
			continue
		}
		if renamed, _, err := s.Admin.Config.Renamed(later, []spec.Rename{r.Inverse()}); err == nil { // else the item has been removed since
			later, renames = renamed, append(renames, r.Inverse())
		}
	}
	earlier, _, _ = s.Admin.Config.Renamed(earlier, emails) // following an email cannot fail
	change := later.Restore(earlier, between)
	change.Rename = renames
	return change
}

func (s *Service) submit(ctx context.Context, by identity.Person, change spec.Change, from int64, how Return) (admin.Applied, error) {
	change.Secrets = how.Secrets
	applied, err := s.Admin.Submit(ctx, by, change, admin.Options{From: from, DryRun: how.DryRun})
	if missing, ok := errors.AsType[*spec.MissingSecrets](err); ok {
		var names []string
		for _, secret := range missing.Secrets {
			names = append(names, secret.Name)
		}
		return applied, fault.Conflict("Nothing was changed: no value is stored for %s. Give each under secrets, or %s to do without it.", strings.Join(names, ", "), spec.NoKey)
	}
	problems, invalid := errors.AsType[yamldoc.Problems](err)
	if !invalid {
		return applied, err
	}
	lines := []string{"Nothing was changed. To go back, download the revision, mend this in it, and apply it:"}
	for _, problem := range problems {
		lines = append(lines, itemOf(problem.Field, &change.Put)+problem.Message+".")
	}
	return applied, fault.Conflict("%s", strings.Join(lines, "\n"))
}

// itemOf words a pointer into a document, which nobody has seen, by the item's name.
func itemOf(field jsontext.Pointer, d *spec.Document) string {
	position := map[string]int{}
	for _, ref := range d.Refs() {
		if rest, ok := strings.CutPrefix(string(field), fmt.Sprintf("/%s/%d/", ref.Section, position[ref.Section])); ok {
			return fmt.Sprintf("%s/%s, %s: ", ref.Section, ref.Key, rest)
		}
		position[ref.Section]++
	}
	return ""
}
