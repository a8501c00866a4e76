package scenario

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/audit"
	"bridle/internal/confirm"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// A Saved is a scenario that the server keeps.
type Saved struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Agent       string   `json:"agent"`
	Tags        []string `json:"tags"`
	// History holds its latest results under the live configuration, oldest first.
	History []Past `json:"history"`
}

// A Past is how a scenario did in one evaluation.
type Past struct {
	Evaluation uuid.UUID `json:"evaluation"`
	Verdict    Status    `json:"verdict"`
	Passed     int       `json:"passed"`
	Scored     int       `json:"scored"`
}

const historyLength = 12

// Library lists the saved scenarios by name.
func (s *Service) Library(ctx context.Context, by identity.Person) ([]Saved, error) {
	if err := admin.Authorize(by); err != nil {
		return nil, err
	}
	history, err := s.Queries.ScenarioHistory(ctx, historyLength)
	if err != nil {
		return nil, err
	}
	pasts := map[string][]Past{}
	for _, row := range history {
		pasts[row.Name] = append(pasts[row.Name], Past{row.Evaluation, Status(row.Verdict), row.Passed, row.Scored})
	}
	rows, err := s.Queries.ScenarioList(ctx)
	library := make([]Saved, len(rows))
	for i, row := range rows {
		library[i] = Saved{row.Name, row.Description, row.Agent, row.Tags, pasts[row.Name]}
	}
	return library, err
}

// Suites lists the tags of some scenarios.
func Suites(library []Saved) (tags []string) {
	for _, saved := range library {
		tags = append(tags, saved.Tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// Source returns a saved scenario as it was written.
func (s *Service) Source(ctx context.Context, by identity.Person, name string) (string, error) {
	if err := admin.Authorize(by); err != nil {
		return "", err
	}
	file, err := s.Queries.ScenarioGet(ctx, value.Clean(name, maxName))
	return string(file), orMissing(err, "scenario")
}

// Version names a scenario's file as it is.
func Version(file string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(file))) }

// Put saves a scenario, in place of any with its name. With a version, only in place of that one.
func (s *Service) Put(ctx context.Context, by identity.Person, file, version string) (Saved, error) {
	return s.save(ctx, by, file, version, nil)
}

// Edit saves a scenario in place of the one named old, if any, which read opened when the edit began.
// What others have changed since then stands, and no other scenario is overwritten.
func (s *Service) Edit(ctx context.Context, by identity.Person, old, opened, file string) (Saved, error) {
	version := ""
	if old != "" && opened != "" {
		stored, err := s.Source(ctx, by, old)
		if errors.Is(err, fault.ErrNotFound) {
			old, err = "", confirm.Consequences(ctx, "This scenario is gone.", "Save it again", confirm.Consequence{Text: "Someone has removed or renamed it since you opened it."})
		} else if err == nil {
			arbiter := confirm.NewArbiter(ctx)
			file, version = arbiter.MergeText("The scenario "+old, opened, file, stored), Version(stored)
			err = arbiter.Err()
		}
		if err != nil {
			return Saved{}, err
		}
	}
	return s.save(ctx, by, file, version, new(value.Clean(old, maxName)))
}

// save replaces the scenario named old or, if that is nil, the one with the file's own name.
func (s *Service) save(ctx context.Context, by identity.Person, file, version string, old *string) (Saved, error) {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return Saved{}, err
	}
	file = strings.ReplaceAll(file, "\r\n", "\n")
	source, err := File{Content: file}.parse()
	if err == nil {
		err = source.check(now, now)
	}
	if err != nil {
		return Saved{}, err
	}
	saved := Saved{Name: source.Name, Description: value.Clean(source.Description, 1000), Agent: source.agent(), Tags: append([]string{}, source.Tags...)}
	replaced := *cmp.Or(old, &saved.Name)
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if stored, err := q.ScenarioLock(ctx, replaced); err != nil && !postgres.NoRow(err) {
			return err
		} else if version != "" && Version(string(stored)) != version {
			return fault.Conflict("Someone has changed this scenario since you opened it.")
		}
		gone := func(row db.ScenarioListSuitesRow) bool {
			return row.Name == replaced && !slices.Contains(saved.Tags, row.Suite)
		}
		if err := askIfSuitesEmpty(ctx, q, now, gone); err != nil {
			return err
		} else if _, err := q.ScenarioDelete(ctx, replaced); err != nil {
			return err
		}
		err := q.ScenarioInsert(ctx, db.ScenarioInsertParams{
			Name: saved.Name, Description: saved.Description, Agent: saved.Agent, Tags: saved.Tags, Repeats: source.Repeats, File: []byte(file), Digest: source.digest(),
			FromTask: source.FromTask,
		})
		if err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "scenario.saved", Subject: subject(saved.Name, source.FromTask), Detail: "tags: " + strings.Join(saved.Tags, ", ")})
	})
	if postgres.Violates(err, "scenarios_pkey") {
		return Saved{}, fault.Conflict("The name %q is taken. Choose another, or edit that scenario.", saved.Name)
	}
	return saved, err
}

// Remove deletes a saved scenario. Its past results stay.
func (s *Service) Remove(ctx context.Context, by identity.Person, name string) error {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if err := askIfSuitesEmpty(ctx, q, now, func(row db.ScenarioListSuitesRow) bool { return row.Name == name }); err != nil {
			return err
		}
		removed, err := q.ScenarioDelete(ctx, value.Clean(name, maxName))
		if err != nil {
			return err
		} else if len(removed) == 0 {
			return fault.NotFound("scenario")
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "scenario.removed", Subject: subject(name, removed[0])})
	})
}

// subject keeps out of the audit log a name that may quote a task, since erasure leaves the log.
func subject(name string, fromTask *uuid.UUID) string {
	if fromTask != nil {
		return fromTask.String()
	}
	return name
}

func askIfSuitesEmpty(ctx context.Context, q *db.Queries, now *spec.Config, gone func(db.ScenarioListSuitesRow) bool) error {
	emptied, err := admin.SuitesEmptied(ctx, q, now, gone)
	if err != nil {
		return err
	}
	return confirm.Consequences(ctx, "This is the last scenario of a required suite.", "Go ahead", emptied...)
}
