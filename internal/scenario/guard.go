package scenario

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

// Requirements holds agents to the suites that they require.
type Requirements struct {
	Pool    *pgxpool.Pool
	Queries *db.Queries
	Config  *config.Store
}

// A Requirement is an agent's suite that has not passed under a change.
type Requirement struct {
	Agent string `json:"agent"`
	Suite string `json:"suite"`
	// Scenarios names those whose latest result under the change is not a pass. With none, the suite is empty.
	Scenarios []string `json:"scenarios"`
}

func (r Requirement) String() string {
	why := "and none of its saved scenarios has that tag"
	if len(r.Scenarios) > 0 {
		why = "and with this change these have not: " + value.Cut(strings.Join(r.Scenarios, "; "), 500)
	}
	return fmt.Sprintf("The agent %s requires the suite %s to pass, %s.", r.Agent, r.Suite, why)
}

func sentences(unmet []Requirement) string {
	var words []string
	for _, r := range unmet {
		words = append(words, r.String())
	}
	return strings.Join(words, " ")
}

// unmet goes by the requirements in force, so a change cannot lift the one that it is held to.
func (s *Requirements) unmet(ctx context.Context, now *spec.Config, snapshot spec.Snapshot) (unmet []Requirement, err error) {
	next, altered := s.Config.Compile(snapshot), map[string][]byte{}
	for _, agent := range next.Agents {
		if behaviour := next.Behaviour(agent.Name); !bytes.Equal(behaviour, now.Behaviour(agent.Name)) {
			altered[agent.Name] = behaviour
		}
	}
	for _, agent := range now.Agents {
		if agent.RequireSuite == "" || altered[agent.Name] == nil {
			continue
		}
		notPassed, size, err := s.standing(ctx, agent.RequireSuite, altered)
		if err != nil {
			return nil, err
		} else if size == 0 || len(notPassed) > 0 {
			unmet = append(unmet, Requirement{agent.Name, agent.RequireSuite, notPassed})
		}
	}
	return unmet, nil
}

// standing counts a suite's scenarios for the altered agents, which include those that dispatch one, and
// names those that have not passed. A result counts, whoever ran it, if it is for the scenario as it
// is saved and the agent as it would be.
func (s *Requirements) standing(ctx context.Context, suite string, altered map[string][]byte) (notPassed []string, size int, err error) {
	for agent, behaviour := range altered {
		rows, err := s.Queries.ScenarioStandings(ctx, db.ScenarioStandingsParams{Agent: agent, Suite: suite, Behaviour: behaviour})
		if err != nil {
			return nil, 0, err
		}
		for _, row := range rows {
			if size++; Status(row.Verdict) != Passed {
				notPassed = append(notPassed, row.Name)
			}
		}
	}
	slices.Sort(notPassed)
	return notPassed, size, nil
}

// unmetBy returns the requirements that a change does not meet, and what it would make of the configuration.
// A rename alone needs no test.
func (s *Requirements) unmetBy(ctx context.Context, change spec.Change) (unmet []Requirement, next spec.Snapshot, err error) {
	now, err := s.Config.Live(ctx)
	if err != nil || !slices.ContainsFunc(now.Agents, func(r *spec.CompiledAgent) bool { return r.RequireSuite != "" }) {
		return nil, next, err
	}
	before := now.Config
	if len(change.Rename) > 0 {
		renamed, _, err := s.Config.Renamed(now.Snapshot, change.Rename)
		if err != nil {
			return nil, next, err
		}
		before = s.Config.Compile(renamed)
	}
	if next, _, err = s.Config.Preview(ctx, change); err == nil {
		unmet, err = s.unmet(ctx, before, next)
	}
	return unmet, next, err
}

// Objection implements admin.Guard.
func (s *Requirements) Objection(ctx context.Context, change spec.Change) (string, error) {
	unmet, _, err := s.unmetBy(ctx, change)
	return sentences(unmet), err
}

// Enforce holds back a change to an agent until the suite that it requires has passed under that change.
// What it holds back is kept as a draft, so that nothing typed is lost.
func (s *Requirements) Enforce(ctx context.Context, by identity.Person, change spec.Change) error {
	unmet, next, err := s.unmetBy(ctx, change)
	switch {
	case err != nil || len(unmet) == 0:
		return err
	case change.Override != "":
		var suites []string // and not their scenarios, whose names may quote a task
		for _, r := range unmet {
			suites = append(suites, fmt.Sprintf("The agent %s requires the suite %s to pass.", r.Agent, r.Suite))
		}
		return audit.Record(ctx, s.Queries, audit.Entry{
			Tenant: identity.DefaultTenant, By: by.Ref(), Action: "suite.overridden", Subject: "agents/" + unmet[0].Agent,
			Detail: strings.Join(suites, " ") + "\nReason: " + change.Override,
		})
	case len(change.Rename) > 0:
		return fault.Conflict("The agent %s requires the suite %s to pass, which cannot be run under a name that is not live yet. "+
			"Change the name first, by itself, and then the rest.", unmet[0].Agent, unmet[0].Suite)
	}
	if _, err := s.Config.Drafted(ctx, change); err != nil {
		return fault.Conflict("%s %v", sentences(unmet), err)
	}
	file, err := Excerpt(&next.Document, change.Puts()...) // where the change has secrets, next has markers
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(nil, file, change.Remove, change.Listings))
	d := Draft{Name: fmt.Sprintf("held-%x", sum[:3]), File: file, From: cmp.Or(change.Base, s.Config.Known().Revision), rest: rest{change.Remove, change.Listings}}
	if err := postgres.InTx(ctx, s.Pool, func(q *db.Queries) error { return storeDraft(ctx, q, by, d) }); err != nil {
		return err
	}
	return &fault.Refusal{Kind: fault.ErrConflict, Page: DraftPath(d.Name), Message: fmt.Sprintf(
		"%s Nothing was changed. The change is kept as the draft %s: test it and make it live under Scenarios, Drafts.", sentences(unmet), d.Name)}
}

// DraftPath is the address of a draft's page.
func DraftPath(name string) string { return "/scenarios/drafts/edit?name=" + url.QueryEscape(name) }

// Excerpt returns some of a document's items as YAML, for a draft to start from.
func Excerpt(whole *spec.Document, refs ...spec.Ref) (string, error) {
	part := whole.Clone()
	for _, ref := range whole.Refs() {
		if !slices.Contains(refs, ref) {
			_ = part.Remove(ref) // it is there
		}
	}
	file, err := yamldoc.Encode(part)
	return string(file), err
}
