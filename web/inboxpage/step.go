package inboxpage

import (
	"net/url"
	"slices"

	"bridle/internal/plan"
	"bridle/internal/value"
	"bridle/internal/view"
)

// A stepRow is one step of a plan, with the controls that narrow it.
type stepRow struct {
	view.Step
	card Card
	// granted is the step as the plan has it.
	granted plan.Step
}

func (c Card) stepRows(steps []view.Step) []stepRow {
	rows := make([]stepRow, len(steps))
	for i, step := range steps {
		rows[i] = stepRow{step, c, c.Plan.Steps[i]}
	}
	return rows
}

// referredTo reports whether a limit takes its value from the step, whose id a reader then needs.
func (s stepRow) referredTo() bool {
	return slices.ContainsFunc(s.card.Plan.Steps, func(other plan.Step) bool {
		return slices.ContainsFunc(other.Limits, func(limit plan.Limit) bool {
			source, _ := limit.Source()
			return limit.Rule == plan.FromStep && source == s.ID
		})
	})
}

// field names a control by what it is about, so that it means the same after a colleague's edit.
func (s stepRow) field(parts ...string) string {
	name := "step"
	for _, part := range append([]string{s.ID}, parts...) {
		name += "." + url.QueryEscape(part)
	}
	return name
}

// rulesFor lists the rules that can narrow an argument further, the likeliest first.
func (s stepRow) rulesFor(argument view.Argument) []plan.Rule {
	t := s.card.tool(s.Tool)
	if t == nil || argument.Hold == view.Fixed || argument.Hold == view.Set {
		return nil
	}
	field, _ := t.Input.Field(value.ParsePath(argument.Name))
	switch {
	case field.Admits("string"):
		return []plan.Rule{plan.Equals, plan.OneOf, plan.Under}
	case field.Admits("number", "integer"):
		return []plan.Rule{plan.AtMost, plan.AtLeast, plan.Equals, plan.OneOf}
	}
	return []plan.Rule{plan.Equals, plan.OneOf}
}

var ruleWords = map[plan.Rule]string{
	plan.Equals: "exactly", plan.OneOf: "one of (one a line)", plan.AtMost: "at most", plan.AtLeast: "at least", plan.Under: "at or below",
}

// mayWaive reports whether a step of the waiting calls has more left, which a waiver would cover.
func (c Card) mayWaive() bool {
	waiting := map[string]int{}
	for _, row := range c.Calls() {
		waiting[row.Step]++
	}
	return !c.Waive && slices.ContainsFunc(c.Run.Grant, func(step plan.Step) bool {
		return waiting[step.ID] > 0 && (step.MaxCalls == 0 || step.MaxCalls-c.Run.Used(step.ID) > waiting[step.ID])
	})
}
