package inboxpage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"bridle/internal/identity"
	"bridle/internal/journal"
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

// ElementID changes with whatever a person must look at again. While it stands, live updates leave
// what is typed and ticked in the open card alone.
func (c Card) ElementID() string {
	return fmt.Sprintf("approval-%s-%s-%t", c.Digest, c.State, c.editable())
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
	var writers []string
	for _, step := range p.Steps {
		if step.Effect == tool.Write {
			writes, writers = min(writes+min(step.MaxCalls, math.MaxInt32), math.MaxInt32), append(writers, step.Tool)
		}
	}
	slices.Sort(writers)
	var parts []string
	if len(p.Files) > 0 {
		parts = append(parts, "create "+plan.Count(len(p.Files), "file")+" in its workspace")
	}
	if len(p.Steps) > 0 && writes == 0 {
		parts = append(parts, "take "+plan.Count(len(p.Steps), "step")+", with no write")
	} else if len(p.Steps) > 0 {
		parts = append(parts, "take "+plan.Count(len(p.Steps), "step")+", with at most "+plan.Count(writes, "write")+" ("+strings.Join(slices.Compact(writers), ", ")+")")
	}
	return strings.Join(parts, " and ")
}

// title is an approval's line in a list. The model's words stand in quotation marks.
func title(a journal.ApprovalView) string {
	switch a.Kind {
	case run.KindWrite:
		return "Call " + a.Tool
	case run.KindUnknown:
		return "Did " + a.Tool + " happen?"
	case run.KindBudget:
		return a.Summary
	default:
		return "“" + value.Cut(a.Summary, 200) + "”"
	}
}

// root is the run that the requester started, in the turn that led here.
func (c Card) root() *run.Run {
	root := c.Run
	for root.Parent != nil {
		root = root.Parent
	}
	return root
}

func (c Card) takenByViewer() bool {
	return c.Type == run.KindHandover && c.State == run.Accepted && c.Votes[0].By.Key == c.Viewer.Key()
}

// tool returns a tool as the run knows it, or nil if it is gone.
func (c Card) tool(name string) *tool.Tool {
	config := cmp.Or(c.Facts.Pinned[c.Run.Revision], c.Facts.Live)
	return config.Role(c.Run.Agent).Tool(name)
}

func (c Card) editable() bool { return c.WaitsFor(c.Viewer) }

// editor names whoever changed the subject after the model proposed it.
func (c Card) editor() string {
	if len(c.Votes) > 0 && c.Votes[0].Edited != nil {
		return c.Votes[0].By.Name
	}
	return ""
}

func (c Card) waitsFor() string {
	var rules []string
	for _, rule := range c.Unmet() {
		rules = append(rules, rule.String())
	}
	return strings.Join(rules, ", and ")
}

// needsMore reports whether one vote may not be enough.
func (c Card) needsMore() bool {
	unmet := c.Unmet()
	return len(unmet) > 1 || unmet[0].Count > 1
}

// key names the key that gives a verdict. Only the inbox has them, since it shows one card at a time.
func (c Card) key(verdict run.Verdict) string {
	if !c.InInbox {
		return ""
	}
	return map[run.Verdict]string{run.Approve: "a", run.Reject: "r"}[verdict]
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
	if c.Type == run.KindWrite {
		words[run.Approve] = "Confirmed"
	}
	var names []string
	for _, vote := range c.Votes {
		if vote.Verdict == last.Verdict {
			names = append(names, vote.By.Name)
		}
	}
	return cmp.Or(words[last.Verdict], ui.Capital(string(c.State))) + " by " + strings.Join(names, " and ")
}

func (c Card) spent() string {
	spent := c.Run.Spent
	words := plan.Count(spent.Steps, "model call") + ", " + plan.Count(spent.Tokens(), "token")
	if spent.Cost > 0 {
		words += fmt.Sprintf(", $%.2f", spent.Cost)
	}
	return words
}

// afterVote says where an approval stands, to someone who has just voted on it.
func (c Card) afterVote() string {
	if c.State == run.Undecided {
		return "Still waiting for " + c.waitsFor()
	}
	return c.ending()
}
