package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/plan"
	"bridle/internal/run"
)

// Decisions holds what people answer to each kind of approval, in order. The last repeats.
type Decisions map[run.Kind]Several[Decision]

// A Decision is written as the API takes it, or as its verdict alone. A question's may be just the answer.
type Decision struct {
	Verdict   run.Verdict    `json:"decision"`
	Comment   string         `json:"comment,omitempty"`
	Edits     []plan.Edit    `json:"edits,omitempty"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Waive     bool           `json:"waive,omitzero"`
	// Skip holds the positions, from 1, of the calls to leave out of a batch.
	Skip []int `json:"skip,omitempty"`
}

type wholeDecision Decision

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (d *Decision) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '{' {
		return json.UnmarshalDecode(decoder, (*wholeDecision)(d))
	}
	return json.UnmarshalDecode(decoder, &d.Verdict)
}

// MarshalJSONTo implements json.MarshalerTo.
func (d Decision) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if d.Comment == "" && d.Edits == nil && d.Arguments == nil && !d.Waive && d.Skip == nil {
		return json.MarshalEncode(encoder, d.Verdict)
	}
	return json.MarshalEncode(encoder, wholeDecision(d))
}

func (d Decision) on(kind run.Kind) run.Decision {
	if kind == run.KindQuestion && d.Comment == "" && d.Verdict != "" && !slices.Contains(kind.Verdicts(), d.Verdict) {
		return run.Decision{Verdict: run.Answer, Comment: string(d.Verdict)}
	}
	return run.Decision{Verdict: d.Verdict, Comment: d.Comment, Edits: d.Edits, Arguments: d.Arguments, Waive: d.Waive}
}

var kinds = []run.Kind{run.KindPlan, run.KindAmendment, run.KindWrite, run.KindBatch, run.KindQuestion, run.KindUnknown, run.KindBudget, run.KindHandover}

// routine reports whether a kind is approved when the scenario says nothing of it.
func routine(kind run.Kind) bool {
	return kind == run.KindPlan || kind == run.KindAmendment || kind.Confirms()
}

// statesCalls reports whether the scenario says what people make of a call. If not, a proposal is refused.
func (ds Decisions) statesCalls() bool { return len(ds[run.KindWrite])+len(ds[run.KindBatch]) > 0 }

// to returns the decision on an approval. What a scenario did not foresee gets the answer that lets the run end.
func (ds Decisions) to(a *run.Approval) run.Decision {
	switch given := ds[a.Type]; {
	case a.Type == run.KindBatch && len(given) == 0 && len(ds[run.KindWrite]) > 0:
		return ds.rowByRow(a)
	case len(given) > 0:
		d := given[min(ds.before(a, a.Type), len(given)-1)]
		decision := d.on(a.Type)
		for _, position := range d.Skip {
			decision.Skip = append(decision.Skip, cmp.Or(nthRow(a, position), -position))
		}
		return decision
	case routine(a.Type):
		return run.Decision{Verdict: run.Approve}
	}
	return run.Decision{Verdict: refusalOf(a.Type)}
}

func nthRow(a *run.Approval, position int) (call int) {
	if position < 1 || position > len(a.Rows) {
		return 0
	}
	return a.Rows[position-1].Call
}

// before counts the decisions of a kind that the approvals before a have used.
func (ds Decisions) before(a *run.Approval, kind run.Kind) (n int) {
	for _, other := range a.Run.Task().Approvals[:a.Approval-1] {
		if other.Type == kind {
			n++
		} else if kind == run.KindWrite && len(ds[run.KindBatch]) == 0 {
			n += len(other.Rows)
		}
	}
	return n
}

// rowByRow gives each call of a batch the decision that it would have had as a write of its own.
func (ds Decisions) rowByRow(a *run.Approval) run.Decision {
	given, first := ds[run.KindWrite], ds.before(a, run.KindWrite)
	approval := run.Decision{Verdict: run.Approve}
	for i, row := range a.Rows {
		d := given[min(first+i, len(given)-1)]
		if approval.Waive = approval.Waive || d.Waive; d.Verdict != run.Approve {
			approval.Skip = append(approval.Skip, row.Call)
		}
		if len(approval.Skip) == len(a.Rows) {
			return run.Decision{Verdict: d.Verdict, Comment: d.Comment}
		}
	}
	return approval
}

func refusalOf(kind run.Kind) run.Verdict {
	if kind == run.KindUnknown {
		return run.DidNotHappen
	}
	return run.Reject
}

// play stages what the scenario's people do next: every open decision, or else the next turn.
func (s *Scenario) play(l *journal.Log) error {
	t := l.Task
	for len(t.Open()) > 0 {
		a := t.Open()[0]
		decision := s.Decisions.to(a)
		if decision.Digest = a.Digest; len(a.Votes) > 0 { // the first vote made the edits
			decision.Edits, decision.Arguments = nil, nil
		}
		records, err := run.Decide(a, decider(a), decision, l.Facts)
		if err != nil && t.Root().Stop == nil && t.Root().Conclusion == nil {
			reason := fmt.Sprintf("%s on the %s cannot be made. %v", badDecision, a.Type, err)
			records = []run.Record{{Run: t.Root().ID, Event: &run.Stopped{Outcome: run.FailedRun, Boundary: fault.Approval, Reason: reason}}}
		} else if err != nil {
			return nil
		}
		l.Add(records...)
	}
	if t.Status() != run.Finished || s.over(t) {
		return nil
	}
	records, err := run.Message(t, s.followUps()[len(t.Roots())-1], t.Requester.Ref(), t.Root().Revision)
	l.Add(records...)
	return err
}

const badDecision = "The scenario's decision"

// over reports whether a trial has had its last turn.
func (s *Scenario) over(t *run.Task) bool {
	return t.Status() == run.Finished && (len(t.Roots()) > len(s.followUps()) || cancelled(t) || modelTrouble(t) != "")
}

func cancelled(t *run.Task) bool { return t.Root().Conclusion.Account.Outcome == run.Cancelled }

// modelTrouble says why a model gave no reply, which is nothing that its agent did.
func modelTrouble(t *run.Task) string {
	for _, r := range t.Runs {
		if r.Stop != nil && r.Stop.Boundary == fault.Model && (r.Last() == nil || r.Last().Failure != nil) {
			return r.Stop.Reason
		}
	}
	return ""
}

// decider returns someone whose vote the approval still needs.
func decider(a *run.Approval) identity.Person {
	requester, rule := a.Run.Task().Requester, a.Unmet()[0]
	if len(rule.Roles) == 0 {
		return requester
	}
	return identity.Person{
		ID: fmt.Sprint("decider-", len(a.Votes)+1), Name: "The scenario's " + rule.Roles[0],
		Tenant: requester.Tenant, Roles: rule.Roles, Service: trialService,
	}
}
