package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// An Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Completed  Outcome = "completed"
	Declined   Outcome = "declined"
	HandedOver Outcome = "handed_over"
	Rejected   Outcome = "rejected"
	ExpiredRun Outcome = "expired"
	Cancelled  Outcome = "cancelled"
	OverBudget Outcome = "over_budget"
	FailedRun  Outcome = "failed"
)

// Words returns the outcome as a person reads it.
func (o Outcome) Words() string { return strings.ReplaceAll(string(o), "_", " ") }

// An Account is the harness's own record of a run and its children. No model wrote any of it but
// the reasons and intents that it quotes.
type Account struct {
	Outcome  Outcome        `json:"outcome"`
	Reason   string         `json:"reason,omitempty"`
	Boundary fault.Boundary `json:"boundary,omitempty"`
	Writes   []Write        `json:"writes,omitempty"`
	NotDone  []NotDone      `json:"not_done,omitempty"`
	Children []Child        `json:"agents,omitempty"`
	Spent    Spending       `json:"spent"`
}

// A Write is one that left Bridle.
type Write struct {
	Call int    `json:"call"`
	Tool string `json:"tool"`
	// Arguments is the start of what was sent.
	Arguments string `json:"arguments"`
	// Status is ok, failed or unknown.
	Status tool.Status `json:"status"`
}

// NotDone is an approved step that never succeeded.
type NotDone struct {
	Intent   string `json:"intent"`
	Tool     string `json:"tool"`
	Required bool   `json:"required,omitzero"`
}

// A Child is how a dispatched run ended.
type Child struct {
	Agent   string  `json:"agent"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
}

func (r *Run) conclude(result Concluded) Append {
	end := r.ending()
	account := Account{Outcome: end.Outcome, Reason: value.Valid(end.Reason), Boundary: end.Boundary, Writes: r.Writes(), Spent: r.Spent}
	for _, member := range r.Tree() {
		for _, step := range member.Grant {
			if !step.Standing && !member.Succeeded(step.ID) {
				account.NotDone = append(account.NotDone, NotDone{step.Intent, step.Tool, step.Required})
			}
		}
	}
	for _, child := range r.Children {
		account.Children = append(account.Children, Child{child.Agent, child.Conclusion.Account.Outcome, child.Conclusion.Account.Reason})
	}
	result.Account = account
	return Append{r.record(&result)}
}

// ending decides the outcome from the record, whatever the model says of itself.
func (r *Run) ending() Stopped {
	if r.Stop != nil {
		return *r.Stop
	}
	if missing := r.Grant.Missing(r); len(missing) > 0 {
		step := missing[0]
		if r.personRefused(step.ID) {
			return Stopped{Outcome: Rejected, Boundary: fault.Approval, Reason: fmt.Sprintf("The required step %q was rejected.", step.Intent)}
		}
		return Stopped{Outcome: FailedRun, Boundary: r.boundaryOf(step), Reason: fmt.Sprintf("The required step %q did not succeed.", step.Intent)}
	}
	completed := func(child *Run) bool { return child.Conclusion.Account.Outcome == Completed }
	if len(r.Children) > 0 && len(r.proven) == 0 && !slices.ContainsFunc(r.Children, completed) {
		last := r.Children[len(r.Children)-1].Conclusion.Account
		return Stopped{Outcome: last.Outcome, Boundary: last.Boundary, Reason: "No dispatched agent completed its work."}
	}
	if r.reply != nil && r.reply.Reply.CutOff {
		return Stopped{Outcome: Completed, Reason: "The model's last reply was cut off at its output limit."}
	}
	return Stopped{Outcome: Completed}
}

// boundaryOf returns where the step's last call went wrong. If it had none, the model skipped it.
func (r *Run) boundaryOf(step plan.Step) fault.Boundary {
	for _, c := range slices.Backward(r.Calls) {
		if c.Name == step.Tool && c.Result != nil {
			return cmp.Or(c.Result.Boundary, fault.Server)
		}
	}
	return fault.Model
}

// Writes lists the writes of r, its children and the runs that it retries, in order.
func (r *Run) Writes() (writes []Write) {
	if r.Continues != nil {
		writes = r.Continues.Writes()
	}
	tree := r.Tree()
	for _, c := range r.task.Calls {
		if !c.IsWrite() || c.Result == nil || !slices.Contains(tree, c.Run) {
			continue
		}
		if status := c.Result.Status; status == tool.OK || status == tool.Failed || status == tool.Unknown {
			writes = append(writes, Write{c.N, c.Name, value.Cut(string(c.Intent.Wire), 300), status})
		}
	}
	return writes
}

// Words says what became of the write.
func (w Write) Words() string {
	return map[tool.Status]string{tool.OK: "made", tool.Failed: "refused by the tool", tool.Unknown: "outcome unknown"}[w.Status]
}

// String is the whole conclusion as text: the model's last word, then the harness's account.
func (c *Concluded) String() string {
	account := c.Account.String()
	for _, citation := range c.Citations {
		account += "\n" + citation.String()
	}
	if c.Text == "" {
		return account
	}
	return c.Text + "\n\n---\n" + account
}

func (a Account) String() string {
	lines := []string{strings.TrimSpace(fmt.Sprintf("Outcome: %s. %s", a.Outcome.Words(), a.Reason))}
	for _, child := range a.Children {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("Agent %s: %s. %s", child.Agent, child.Outcome.Words(), child.Reason)))
	}
	for _, w := range a.Writes {
		lines = append(lines, fmt.Sprintf("Write %s: %s %s", w.Words(), w.Tool, w.Arguments))
	}
	if len(a.Writes) == 0 {
		lines = append(lines, "No writes were made.")
	}
	for _, step := range a.NotDone {
		lines = append(lines, fmt.Sprintf("Not done: %s (%s)", step.Intent, step.Tool))
	}
	return strings.Join(append(lines, "Used: "+a.Spent.String()+"."), "\n")
}

func (s Spending) String() string {
	words := plan.Count(s.Steps, "model call") + ", "
	if s.Estimated {
		words += "about "
	}
	words += plan.Count(s.Tokens(), "token")
	if s.Cost > 0 {
		words += fmt.Sprintf(", $%.4f", s.Cost)
	}
	return words
}
