package scenario

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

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

// unmet goes by the requirements in force, so a change cannot lift the one that it is held to. A result
// counts if it is for the scenario as it is saved and the agent as it would be, whoever ran it.
func (s *Service) unmet(ctx context.Context, now *spec.Config, snapshot spec.Snapshot) (unmet []Requirement, err error) {
	next := s.Config.Compile(snapshot)
	for _, role := range now.Roles {
		if role.RequireSuite == "" || next.Role(role.Name) == nil {
			continue
		}
		behaviour := next.Behaviour(role.Name)
		if bytes.Equal(behaviour, now.Behaviour(role.Name)) {
			continue
		}
		standings, err := s.Queries.ScenarioStandings(ctx, db.ScenarioStandingsParams{Agent: role.Name, Suite: role.RequireSuite, Behaviour: behaviour})
		if err != nil {
			return nil, err
		}
		requirement := Requirement{Agent: role.Name, Suite: role.RequireSuite}
		for _, standing := range standings {
			if Status(standing.Verdict) != Passed {
				requirement.Scenarios = append(requirement.Scenarios, standing.Name)
			}
		}
		if len(standings) == 0 || len(requirement.Scenarios) > 0 {
			unmet = append(unmet, requirement)
		}
	}
	return unmet, nil
}

// Guard holds back a change to an agent until the suite that it requires has passed under that change.
// What it holds back is kept as a draft, so that nothing typed is lost.
func (s *Service) Guard(ctx context.Context, by identity.Person, change spec.Change) error {
	now, err := s.Config.Live(ctx)
	if err != nil || !slices.ContainsFunc(now.Roles, func(r *spec.Role) bool { return r.RequireSuite != "" }) {
		return err
	}
	next, _, err := s.Config.Preview(ctx, change)
	if err != nil {
		return err
	}
	unmet, err := s.unmet(ctx, now.Config, next)
	if err != nil || len(unmet) == 0 {
		return err
	}
	if change.Override != "" {
		return audit.Record(ctx, s.Queries, audit.Entry{
			Tenant: identity.DefaultTenant, By: by.Ref(), Action: "suite.overridden", Subject: "agents/" + unmet[0].Agent,
			Detail: sentences(unmet) + "\nReason: " + change.Override,
		})
	}
	if _, err := s.Config.Drafted(ctx, change); err != nil {
		return fault.Conflict("%s %v", sentences(unmet), err)
	}
	file, err := Excerpt(&next.Document, change.Put.Refs()...) // where the change has secrets, next has markers
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(nil, file, change.Remove, change.Listings))
	d := Draft{Name: fmt.Sprintf("held-%x", sum[:3]), File: file, rest: rest{change.Remove, change.Listings}}
	if err := s.keep(ctx, by, d); err != nil {
		return err
	}
	return fault.Conflict("%s Nothing was changed. The change is kept as the draft %s: test it and make it live under Scenarios, Drafts.", sentences(unmet), d.Name)
}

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
