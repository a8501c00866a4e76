package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Playbook is one as a run was started with it.
type Playbook struct {
	Name   string         `json:"name"`
	Plan   plan.Plan      `json:"plan"`
	Script string         `json:"script,omitempty"`
	Input  jsontext.Value `json:"input"`
	// Dry means that its reads are real, and that no write is sent.
	Dry     bool     `json:"dry,omitzero"`
	Renewal *Renewal `json:"renewal,omitzero"`
}

// StartPlaybook returns a run's first event, or why the playbook cannot start.
func StartPlaybook(p spec.Playbook, input jsontext.Value, config *spec.Config) (started Started, err error) {
	begun := &Playbook{Name: p.Name, Script: p.Script}
	if begun.Input, err = p.Accept(input); err != nil {
		return started, fault.Invalid("The input of the playbook %s is not usable: %v.", p.Name, err)
	}
	if begun.Plan, err = p.Plan(config.Agent(p.Agent)); err != nil {
		return started, fault.Invalid("The playbook %s cannot start, since it does not fit its agent's tools as they are now: %v.", p.Name, err)
	}
	brief := strings.TrimSuffix(p.Name+": "+p.Description, ": ")
	return Started{Agent: p.Agent, Brief: brief, Revision: config.Revision, Playbook: begun}, nil
}

// playbookState is where a run of a playbook stands.
type playbookState struct {
	Playbook *Playbook
	// hasTurn means that the runs before it have ended.
	hasTurn bool
	// Kept is set if the run uses a kept approval. keptApproval is that approval in the form that the run's calls refer to.
	Kept         *KeptUse
	keptApproval *Approval
}

// TurnTaken lets a run of a playbook begin, under a kept approval or one of its own.
type TurnTaken struct {
	Kept *KeptUse `json:"kept,omitzero"`
}

func (e *TurnTaken) apply(_ *Task, r *Run) {
	if r.hasTurn, r.Delay, r.Kept = true, "", e.Kept; e.Kept == nil {
		return
	}
	granted := &e.Kept.Plan
	if len(r.Plans) == 0 {
		r.tell(&Entry{Source: FromPlan, Plan: granted})
	}
	r.Grant, r.Plans = granted.Steps, []plan.Plan{*granted}
	r.keptApproval = &Approval{Asked: Asked{Type: KindPlan, Subject: Subject{Plan: granted}, Rules: e.Kept.Rules}, Run: r, State: Accepted}
}

// TakesTurns is false for a run that can write nothing real.
func (r *Run) TakesTurns() bool {
	return r.Playbook != nil && r.Trial == nil && !r.Playbook.Dry && r.Playbook.Renewal == nil
}

// WaitsForTurn reports whether the run waits for Begin.
func (r *Run) WaitsForTurn() bool {
	return r.TakesTurns() && !r.hasTurn && r.waiting == nil && r.Stop == nil && r.Conclusion == nil
}

// HoldsTurn reports whether the playbook's next run must wait: for this one, or for a write of it whose outcome is unknown.
func (r *Run) HoldsTurn() bool {
	return r.hasTurn && (r.Conclusion == nil || slices.ContainsFunc(r.task.open, func(a *Approval) bool { return slices.Contains(r.Tree(), a.Run) }))
}

// Begin returns the events for a run that is waiting to start, since a playbook runs one at a time. kept holds the
// tenant's kept approvals of the playbook, newest first, and free says whether no other run is under way. A run
// that needs approval asks at once, and holds up no other while it waits.
func (r *Run) Begin(kept []Kept, free bool, f Facts) []Record {
	use, afresh := r.chooseKept(kept, f)
	switch {
	case use == nil && len(r.Plans) == 0:
		return r.askForPlaybook(afresh, f)
	case free:
		return []Record{r.record(&TurnTaken{Kept: use})}
	case r.Delay == "":
		return []Record{r.record(&Delayed{For: "an earlier run of the playbook " + r.Playbook.Name})}
	}
	return nil
}

func (r *Run) askForPlaybook(afresh *Afresh, f Facts) Append {
	return r.ask(KindPlan, Subject{Plan: &r.Playbook.Plan, Playbook: r.Playbook.Name, Afresh: afresh, Messages: r.messagesAfter(0)}, f)
}

// nextInPlaybook returns the action that a playbook needs before the model is asked, or
// instead. It reports true if the model must not be asked now.
func (r *Run) nextInPlaybook(agent *spec.CompiledAgent, f Facts) (Action, bool) {
	switch {
	case r.WaitsForTurn():
		return nil, true
	case r.Playbook.Renewal != nil:
		return r.nextInRenewal(f), true
	case len(r.Plans) == 0 && r.Playbook.Dry && f.Requester.IsOperator(): // who may try any tool
		return Append{r.record(&Granted{Plan: r.Playbook.Plan, Dry: true})}, true
	case len(r.Plans) == 0:
		return r.askForPlaybook(nil, f), true
	case r.Playbook.Script == "":
		return nil, false
	case len(r.Calls) > 0:
		return r.concludeScript(r.Calls[0].Script), true
	}
	if standing := r.standingGrant(agent); standing != nil {
		return standing, true
	}
	return Append{r.startScript(0, f)}, true
}

func (r *Run) concludeScript(s *Script) Action {
	returned := s.Returned()
	if text, isText := value.OfText(string(returned)).(string); isText {
		return r.conclude(Concluded{Text: text})
	}
	return r.conclude(Concluded{Text: string(returned), Output: returned})
}

// scripted returns the script that is all of the run's work, if there is one.
func (r *Run) scripted() *Script {
	if r.Playbook == nil || r.Playbook.Script == "" || len(r.Calls) == 0 {
		return nil
	}
	return r.Calls[0].Script
}

// dry returns what stands in for a write of a dry run.
func (c *Call) dry(cl clearance) Append {
	text := "DRY_RUN: nothing was sent. Go on as if it had succeeded."
	return Append{c.Run.record(&Resulted{Call: c.N, Status: tool.Refused, Boundary: fault.Harness, Text: text, Step: cl.decision.Step, Dry: true})}
}

// IsDry reports whether the run, or one above it, is a dry run.
func (r *Run) IsDry() bool { return cmp.Or(r.Root().Playbook, &Playbook{}).Dry }

// RestsOn returns the kept approval that the run works under or would renew, while it goes on.
func (r *Run) RestsOn() (kept uuid.UUID, ok bool) {
	switch {
	case r.Conclusion != nil || r.Playbook == nil:
	case r.Kept != nil:
		return r.Kept.ID, true
	case r.Playbook.Renewal != nil:
		return r.Playbook.Renewal.Of, true
	}
	return kept, false
}
