package inboxpage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/web/ui"
)

// A Card shows one approval. It serves the inbox, the task's page and their live updates, so they cannot drift.
type Card struct {
	*run.Approval
	Facts   run.Facts
	Viewer  identity.Person
	InInbox bool
}

// elementID changes with whatever a person must look at again. While it stands, live updates leave
// the open card, and so what is typed in it, alone.
func (c Card) elementID() string {
	return fmt.Sprintf("approval-%s-%s-%d", c.Digest, c.State, len(c.Votes))
}

func kindWords(kind run.Kind) string { return ui.Capital(strings.ReplaceAll(string(kind), "_", " ")) }

// sentence says who wants what, in the harness's own words.
func (c Card) sentence() string {
	agent, who := c.Run.Agent, c.Run.Task().Requester.Ref().Name
	switch c.Type {
	case run.KindPlan:
		return fmt.Sprintf("For %s, %s wants to %s.", who, agent, wants(c.Plan))
	case run.KindAmendment:
		return fmt.Sprintf("For %s, %s also wants to %s.", who, agent, wants(c.Plan))
	case run.KindWrite:
		return fmt.Sprintf("For %s, %s wants to call %s with exactly this.", who, agent, c.Tool)
	case run.KindQuestion:
		return fmt.Sprintf("%s has a question for %s.", ui.Capital(agent), who)
	case run.KindUnknown:
		return fmt.Sprintf("A call to %s for %s got no answer. Did it happen?", c.Tool, who)
	case run.KindBudget:
		return fmt.Sprintf("For %s, %s has used its budget of %s. Give it as much again?", who, agent, c.Text)
	case run.KindHandover:
	}
	return fmt.Sprintf("%s wants a person to take over the task of %s.", ui.Capital(agent), who)
}

func wants(p *plan.Plan) string {
	writes := 0
	for _, step := range p.Steps {
		if step.Effect == tool.Write {
			writes += step.MaxCalls
		}
	}
	var parts []string
	if len(p.Files) > 0 {
		parts = append(parts, "create "+plan.Count(len(p.Files), "file")+" in its workspace")
	}
	if len(p.Steps) > 0 && writes == 0 {
		parts = append(parts, "take "+plan.Count(len(p.Steps), "step")+", with no write")
	} else if len(p.Steps) > 0 {
		parts = append(parts, "take "+plan.Count(len(p.Steps), "step")+", with at most "+plan.Count(writes, "write"))
	}
	return strings.Join(parts, " and ")
}

// open lists the arguments that the step leaves to the model.
func (c Card) open(step plan.Step) string {
	config := c.Facts.Pinned[c.Run.Revision]
	if config == nil || config.Role(c.Run.Agent).Tool(step.Tool) == nil {
		return ""
	}
	required, optional := step.Open(config.Role(c.Run.Agent).Tool(step.Tool))
	return strings.Join(slices.Concat(required, optional), ", ")
}

func calls(step plan.Step) string {
	if step.MaxCalls == 0 {
		return "any number of calls"
	}
	return "at most " + plan.Count(step.MaxCalls, "call")
}

type argument struct{ name, text string }

func arguments(wire []byte) (all []argument) {
	object, _ := value.ParseObject(wire) // the harness encoded it
	for _, name := range slices.Sorted(maps.Keys(object)) {
		text, isText := object[name].(string)
		if !isText {
			text = string(value.Encode(object[name]))
		}
		all = append(all, argument{name, text})
	}
	return all
}

func (c Card) label(verdict run.Verdict) string {
	switch verdict {
	case run.Approve:
		return cmp.Or(map[run.Kind]string{run.KindWrite: "Confirm", run.KindBudget: "Raise the budget", run.KindHandover: "Take it over"}[c.Type], "Approve")
	case run.Revise:
		return "Ask for changes"
	case run.Happened:
		return "It happened"
	case run.DidNotHappen:
		return "It did not happen"
	case run.Reject, run.Answer:
	}
	return ui.Capital(string(verdict))
}

func (c Card) ending() string {
	if len(c.Votes) == 0 || c.State == run.Lapsed || c.State == run.Withdrawn {
		return ui.Capital(string(c.State))
	}
	last := c.Votes[len(c.Votes)-1]
	words := map[run.Verdict]string{run.Answer: "Answered", run.Revise: "Sent back", run.Happened: "Found done", run.DidNotHappen: "Found not done"}
	return cmp.Or(words[last.Verdict], ui.Capital(string(c.State))) + " by " + last.By.Name
}
