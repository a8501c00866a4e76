package scenario

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/audit"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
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

// Put saves a scenario, in place of any with its name.
func (s *Service) Put(ctx context.Context, by identity.Person, file string) (Saved, error) {
	return s.save(ctx, by, file, func(name string) string { return name })
}

// Edit saves a scenario in place of the one named old, if any. It never overwrites another.
func (s *Service) Edit(ctx context.Context, by identity.Person, old, file string) (Saved, error) {
	return s.save(ctx, by, file, func(string) string { return value.Clean(old, maxName) })
}

func (s *Service) save(ctx context.Context, by identity.Person, file string, replaces func(name string) string) (Saved, error) {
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
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if _, err := q.ScenarioDelete(ctx, replaces(saved.Name)); err != nil {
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
	if err := admin.Authorize(by); err != nil {
		return err
	}
	return postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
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
