package run

import (
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// Tried is a call that an admin wrote by hand, with no model. It goes through the same checks as any other.
type Tried struct {
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
}

// Try returns the first events of a task that makes one call. Its step has no limits, so a write is confirmed first.
func Try(by identity.Person, t *tool.Tool, arguments jsontext.Value, revision int64) []Record {
	brief := "Try " + t.Name
	step := plan.Step{ID: "try", Intent: brief, Tool: t.Name, MaxCalls: 1, Required: true, Effect: t.Effect, Outbound: t.Outbound}
	return append(Submit(Submitted{Requester: by, Origin: "try"}, Started{Agent: spec.TryAgent, Brief: brief, Revision: revision}),
		Record{Run: 1, Event: &Granted{Plan: plan.Plan{Summary: brief, Steps: []plan.Step{step}}}},
		Record{Run: 1, Event: &Tried{Tool: t.Name, Arguments: arguments}})
}

func (e *Tried) apply(t *Task, r *Run) {
	r.addCall(&Entry{Source: FromHarness, Seq: t.Seq, At: t.Now}, Proposed{ID: "try", Name: e.Tool, Arguments: value.Bytes(e.Arguments)})
}

// nextTry never asks a model, since its agent has every tool.
func (r *Run) nextTry(f Facts) Action {
	if len(r.Calls) == 0 {
		return r.stop(Declined, fault.Harness, "A try makes one call, and has no model. Start another from the tool's page.")
	} else if len(r.pending) > 0 {
		return r.nextCall(f)
	}
	return r.conclude(Concluded{Output: value.Encode(value.OfText(r.Calls[0].Excerpt(1 << 20)))})
}
