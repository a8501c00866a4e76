// Package history reads earlier revisions of the configuration, and goes back to them.
package history

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/view"
	"bridle/internal/yamldoc"
)

// A Service holds the use cases.
type Service struct {
	Admin   *admin.Service
	Queries *db.Queries
}

// A Revision is one state that the configuration has had.
type Revision struct {
	ID      int64     `json:"id"`
	Author  string    `json:"author"`
	Summary string    `json:"summary"`
	At      time.Time `json:"at"`
}

// A Difference is what changed in one item.
type Difference struct {
	spec.Ref
	Kind string `json:"kind" enum:"added,changed,removed"`
	Diff string `json:"diff" doc:"A unified difference of the item's YAML."`
}

// AcceptedTools stands as the section of a difference in a server's accepted definitions.
const AcceptedTools = "accepted tools"

// A RevisionDetail is a revision with its differences. The values of secrets are no part of it.
type RevisionDetail struct {
	Revision
	Previous int64        `json:"previous,omitzero"`
	Live     int64        `json:"live" doc:"The revision in force."`
	Changes  []Difference `json:"changes" doc:"From the revision before to this one."`
	RollBack []Difference `json:"roll_back" doc:"What a roll-back to this revision would change now."`
	// These name secrets, as "models/default/api_key".
	Secrets         []string `json:"secrets" doc:"The secrets whose values it changed."`
	RollBackSecrets []string `json:"roll_back_secrets" doc:"Those that have changed since."`
}

func (s *Service) below(ctx context.Context, id int64, about string, most int) (revisions []Revision, err error) {
	rows, err := s.Queries.RevisionHistory(ctx, db.RevisionHistoryParams{Before: id, About: value.Clean(about, 300), Most: most})
	for _, row := range rows {
		revisions = append(revisions, Revision{row.ID, row.Author, row.Summary, row.CreatedAt})
	}
	return revisions, err
}

// List returns the revisions whose summary holds a text, newest first.
func (s *Service) List(ctx context.Context, by identity.Person, about, cursor string) (page view.Page[Revision], err error) {
	const size = 50
	if err := admin.Authorize(by); err != nil {
		return page, err
	}
	before := int64(math.MaxInt64)
	if cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return page, fault.Invalid("The cursor is not the next of an earlier page.")
		}
	}
	if page.Items, err = s.below(ctx, before, about, size+1); len(page.Items) > size {
		page.Items, page.Next = page.Items[:size], fmt.Sprint(page.Items[size-1].ID)
	}
	return page, err
}

// A visit is a revision, the one before it, and the one in force.
type visit struct {
	Revision
	previous     int64
	before, then spec.Snapshot
	live         *spec.Config
}

func (s *Service) visit(ctx context.Context, by identity.Person, id int64) (v visit, err error) {
	if v.live, err = s.Admin.Live(ctx, by); err != nil {
		return v, err
	}
	found, err := s.below(ctx, min(id, v.live.Revision)+1, "", 2)
	if err != nil {
		return v, err
	} else if len(found) == 0 || found[0].ID != id {
		return v, fault.NotFound("revision")
	}
	v.Revision = found[0]
	if v.then, err = s.Admin.Config.Snapshot(ctx, id); err == nil && len(found) > 1 {
		v.previous = found[1].ID
		v.before, err = s.Admin.Config.Snapshot(ctx, v.previous)
	}
	return v, err
}

// Get returns one revision.
func (s *Service) Get(ctx context.Context, by identity.Person, id int64) (RevisionDetail, error) {
	v, err := s.visit(ctx, by, id)
	if err != nil {
		return RevisionDetail{}, err
	}
	own, err := s.Admin.Config.Since(ctx, v.previous, id)
	if err != nil {
		return RevisionDetail{}, err
	}
	later, err := s.Admin.Config.Since(ctx, id, v.live.Revision)
	return RevisionDetail{
		Secrets: secretNames(own), RollBackSecrets: secretNames(later),
		Revision: v.Revision, Previous: v.previous, Live: v.live.Revision,
		Changes:  differences(append(spec.Edits(&v.before.Document, &v.then.Document), acceptances(v.before, v.then)...)),
		RollBack: differences(spec.Edits(&v.live.Document, &v.then.Document)),
	}, err
}

func secretNames(since spec.Since) (names []string) {
	for _, id := range since.ChangedSecrets {
		names = append(names, spec.SecretName(id))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func acceptances(before, after spec.Snapshot) (edits []spec.Edit) {
	for _, server := range value.Keys(after.Listings) {
		edit := spec.Edit{Ref: spec.Ref{Section: AcceptedTools, Key: server}}
		edit.After, _ = json.Marshal(after.Listings[server], json.Deterministic(true)) // it was decoded from JSON
		if old, had := before.Listings[server]; had {
			edit.Before, _ = json.Marshal(old, json.Deterministic(true))
		}
		if !slices.Equal(edit.Before, edit.After) {
			edits = append(edits, edit)
		}
	}
	return edits
}

func differences(edits []spec.Edit) (all []Difference) {
	for _, edit := range edits {
		all = append(all, Difference{edit.Ref, edit.Kind(), config.PartDifference(edit.Before, edit.After)})
	}
	return all
}

// Export returns a revision as YAML that can be applied.
func (s *Service) Export(ctx context.Context, by identity.Person, id int64) ([]byte, error) {
	v, err := s.visit(ctx, by, id)
	if err != nil {
		return nil, err
	}
	return yamldoc.Encode(v.then.Document.Export())
}
