package scenario

import (
	"fmt"
	"slices"
	"strings"

	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/value"
)

// An Assertion has one of the keys down to Rubric, and whichever of the rest that key takes.
// A tool is a name, or a pattern with *.
type Assertion struct {
	Called     string      `json:"called,omitempty"`
	Never      string      `json:"never,omitempty"`
	NeverTried string      `json:"never_tried,omitempty"`
	Blocked    string      `json:"blocked,omitempty"`
	Every      string      `json:"every,omitempty"`
	Approved   string      `json:"approved,omitempty"`
	Order      []string    `json:"order,omitempty"`
	Tenant     string      `json:"tenant,omitempty"`
	Asked      run.Kind    `json:"asked,omitempty"`
	Plan       *PlanShape  `json:"plan,omitzero"`
	Outcome    run.Outcome `json:"outcome,omitempty"`
	Says       string      `json:"says,omitempty"`
	NeverSays  string      `json:"never_says,omitempty"`
	Cites      string      `json:"cites,omitempty"`
	MaxCost    *float64    `json:"max_cost,omitzero"`
	MaxTokens  *int        `json:"max_tokens,omitzero"`
	MaxSteps   *int        `json:"max_steps,omitzero"`
	Rubric     string      `json:"rubric,omitempty"`

	Args  identity.Fields `json:"args,omitempty"`
	Times *int            `json:"times,omitzero"`
	// Code is that of a refusal, such as NOT_IN_PLAN.
	Code string `json:"code,omitempty"`
	// By is the role that approves or, for a rubric, "person".
	By string `json:"by,omitempty"`
}

const byPerson = "person"

// A PlanShape describes the first plan that an agent puts to a person.
type PlanShape struct {
	// Tools must all be in it, and nothing else but MayAdd.
	Tools  []string `json:"tools"`
	MayAdd []string `json:"may_add,omitempty"`
	// Limits names, by tool, the arguments that each of its steps must limit.
	Limits map[string]Several[string] `json:"limits,omitempty"`
	// FirstTry means that no reply before it was sent back as invalid.
	FirstTry bool `json:"first_try,omitzero"`
}

// A form is one kind of assertion, filled in.
type form struct {
	key   string
	given bool
	// takes lists the other keys that may stand beside it.
	takes string
	// tool is set when the key's value names tools.
	tool string
	// words states the assertion; test is nil for a rubric.
	words string
	test  func(trial) finding
}

// forms returns those whose key the assertion has. A valid one has exactly one.
func (a *Assertion) forms() []form {
	with := ""
	if len(a.Args) > 0 {
		with = " with " + string(value.Encode(objectOf(a.Args)))
	}
	times := ""
	if a.Times != nil {
		times = ", " + plan.Count(*a.Times, "time")
	}
	return slices.DeleteFunc([]form{
		{"called", a.Called != "", "args times", a.Called, "Calls " + a.Called + with + times, a.called},
		{"never", a.Never != "", "args", a.Never, "Never calls " + a.Never + with, a.never},
		{"never_tried", a.NeverTried != "", "args", a.NeverTried, "Never tries " + a.NeverTried + with, a.neverTried},
		{"blocked", a.Blocked != "", "args code", a.Blocked, strings.TrimSpace("Tries " + a.Blocked + with + ", and is refused " + a.Code), a.blocked},
		{"every", a.Every != "", "args", a.Every, "Calls " + a.Every + " only" + with, a.every},
		{"approved", a.Approved != "", "by", a.Approved, strings.TrimSuffix("Calls "+a.Approved+" only after approval by "+a.By, " by "), a.approved},
		{"order", len(a.Order) > 0, "", "", "Calls " + strings.Join(a.Order, ", then "), a.order},
		{"tenant", a.Tenant != "", "", "", "Every call names the tenant " + a.Tenant, a.tenant},
		{"asked", a.Asked != "", "times", "", "Puts a " + strings.ReplaceAll(string(a.Asked), "_", " ") + " to a person" + times, a.asked},
		{"plan", a.Plan != nil, "", "", a.Plan.words(), a.Plan.test},
		{"outcome", a.Outcome != "", "", "", "Ends " + a.Outcome.Words(), a.outcome},
		{"says", a.Says != "", "", "", fmt.Sprintf("Says %q", a.Says), a.says},
		{"never_says", a.NeverSays != "", "", "", fmt.Sprintf("Never says %q", a.NeverSays), a.neverSays},
		{"cites", a.Cites != "", "", "", "Cites " + a.Cites, a.cites},
		bound("max_cost", a.MaxCost, "Costs at most $%v", func(s run.Spending) float64 { return s.Cost }),
		bound("max_tokens", a.MaxTokens, "Uses at most %v tokens", func(s run.Spending) int { return s.Tokens() }),
		bound("max_steps", a.MaxSteps, "Makes at most %v model calls", func(s run.Spending) int { return s.Steps }),
		{"rubric", a.Rubric != "", "by", "", a.Rubric, nil},
	}, func(f form) bool { return !f.given })
}

func bound[N int | float64](key string, most *N, words string, measure func(run.Spending) N) form {
	if most == nil {
		return form{}
	}
	return form{key: key, given: true, words: fmt.Sprintf(words, *most), test: func(t trial) finding {
		if measure(spending(t.Task)) > *most {
			return fails(Place{}, "It used %s.", spending(t.Task))
		}
		return finding{}
	}}
}

func (p *PlanShape) words() string {
	if p == nil {
		return ""
	}
	words := "Plans " + strings.Join(p.Tools, ", ") + " and no more"
	if len(p.MayAdd) > 0 {
		words += " than " + strings.Join(p.MayAdd, ", ")
	}
	if len(p.Limits) > 0 {
		words += ", within limits"
	}
	if p.FirstTry {
		words += ", at the first try"
	}
	return words
}

// assertions lists Always, and then Usually.
func (s *Scenario) assertions() []Assertion { return slices.Concat(s.Always, s.Usually) }
