package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bridle/internal/identity"
	"bridle/internal/spec"
)

// A Rule says who must agree: the requester when it has no roles, else Count holders of one of them.
type Rule struct {
	Roles        []string `json:"roles,omitempty"`
	Count        int      `json:"count"`
	NotRequester bool     `json:"not_requester,omitzero"`
}

var (
	requesterRule = Rule{Count: 1}
	staffRule     = Rule{Roles: []string{identity.Admin, identity.Approver}, Count: 1}
	operatorRule  = Rule{Roles: []string{identity.Operator}, Count: 1}
)

func (rule Rule) equal(other Rule) bool {
	return slices.Equal(rule.Roles, other.Roles) && rule.Count == other.Count && rule.NotRequester == other.NotRequester
}

func (rule Rule) admits(p, requester identity.Person) bool {
	isRequester := p.Key() == requester.Key()
	if len(rule.Roles) == 0 {
		return isRequester && !p.Disabled
	}
	return p.HasAny(requester.Tenant, rule.Roles...) && (!rule.NotRequester || !isRequester)
}

func (rule Rule) String() string {
	if len(rule.Roles) == 0 {
		return "the requester"
	} else if rule.equal(operatorRule) {
		return "an admin of the tenant " + identity.DefaultTenant
	}
	who := "someone"
	if rule.Count > 1 {
		who = fmt.Sprint(rule.Count, " people")
	}
	who += " with the role " + strings.Join(rule.Roles, " or ")
	if rule.NotRequester {
		who += ", other than the requester"
	}
	return who
}

// rules returns who must agree, with the time to expiry and to a reminder. The agent's rule and each
// named tool's apply together, both as pinned and as they now are, so the strictest wins.
func (r *Run) rules(kind Kind, s Subject, f Facts) (rules []Rule, expiry, reminder time.Duration) {
	tools := []string{s.Tool}
	if s.Plan != nil {
		for _, step := range s.Plan.Steps {
			tools = append(tools, step.Tool)
		}
	}
	var configured []*spec.Approval
	for _, config := range []*spec.Config{f.Pinned[r.Revision], f.Live} {
		if role := config.Role(r.Agent); role != nil && role.Approval != nil {
			configured = append(configured, role.Approval)
		} else if role != nil {
			configured = append(configured, &spec.Approval{})
		}
		for _, name := range tools {
			if own := config.Rule(name); own != nil {
				configured = append(configured, own)
			}
		}
	}
	for _, c := range configured {
		rule := Rule{Roles: c.Roles, Count: max(1, c.Count), NotRequester: c.NotRequester}
		if !slices.ContainsFunc(rules, rule.equal) {
			rules = append(rules, rule)
		}
		expiry, reminder = sooner(expiry, c.ExpiresAfter), sooner(reminder, c.RemindAfter)
	}
	switch kind {
	case KindQuestion:
		rules = []Rule{requesterRule}
	case KindBudget, KindHandover, KindUnknown:
		rules = []Rule{staffRule}
		if s.Month != nil { // the operator set it, and pays
			rules = []Rule{operatorRule}
		}
	case KindPlan, KindAmendment, KindWrite:
	}
	return rules, spec.Duration(expiry).Or(spec.DefaultExpiry), reminder
}

// sooner treats zero as never.
func sooner(a time.Duration, b spec.Duration) time.Duration {
	if a == 0 {
		return time.Duration(b)
	}
	return min(a, b.Or(a))
}

// meets lists the rules that p's vote would count toward.
func (a *Approval) meets(p identity.Person) (positions []int) {
	for i, rule := range a.Rules {
		if rule.admits(p, a.Run.task.Requester) {
			positions = append(positions, i)
		}
	}
	return positions
}

func (a *Approval) votesFor(position int, votes []*Decided) (n int) {
	for _, vote := range votes {
		if slices.Contains(vote.Meets, position) {
			n++
		}
	}
	return n
}

// Unmet returns the rules that still need a vote, each with the count that it lacks.
func (a *Approval) Unmet() []Rule { return a.unmet(a.Votes) }

func (a *Approval) unmet(votes []*Decided) (unmet []Rule) {
	for i, rule := range a.Rules {
		if rule.Count -= a.votesFor(i, votes); rule.Count > 0 {
			unmet = append(unmet, rule)
		}
	}
	return unmet
}

func (a *Approval) hasVoted(p identity.Person) bool {
	return slices.ContainsFunc(a.Votes, func(vote *Decided) bool { return vote.By.Key == p.Key() })
}

// WaitsFor reports whether the approval is open and p's vote would bring it closer.
func (a *Approval) WaitsFor(p identity.Person) bool {
	return a.State == Undecided && !a.hasVoted(p) &&
		slices.ContainsFunc(a.Unmet(), func(rule Rule) bool { return rule.admits(p, a.Run.task.Requester) })
}
