package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Place is the step of a trace that a check points at. At most one of its numbers is set.
type Place struct {
	Call     int `json:"call,omitzero"`
	Approval int `json:"approval,omitzero"`
	Request  int `json:"request,omitzero" doc:"A model request."`
}

// A finding is why an assertion does not hold. The zero finding means that it does.
type finding struct {
	detail string
	at     Place
}

func fails(at Place, format string, args ...any) finding {
	return finding{value.Clean(fmt.Sprintf(format, args...), 2000), at}
}

// A trial is a finished task, as assertions look at it.
type trial struct {
	*run.Task
	attempts []attempt
}

// An attempt is a call that a model or a script made, whether or not the gate let it out.
type attempt struct {
	tool string
	// args holds the model's arguments, and over them what was sent.
	args value.Object
	// call is nil when a planner reached for a tool.
	call    *run.Call
	out     bool
	refusal string
	at      Place
}

func observe(t *run.Task) trial {
	observed, asked := trial{Task: t}, map[*run.Request][]*run.Call{}
	for _, c := range t.Calls {
		asked[c.Entry.Request] = append(asked[c.Entry.Request], c)
	}
	for _, q := range t.Requests {
		taken := asked[q]
		for _, c := range taken {
			observed.attempts = append(observed.attempts, attemptOf(c))
		}
		if q.Reply == nil || len(taken) > 0 {
			continue
		}
		for _, proposed := range q.Reply.Calls {
			args, _ := value.ParseObject([]byte(proposed.Arguments)) // broken arguments match none
			observed.attempts = append(observed.attempts, attempt{tool: proposed.Name, args: args, refusal: "NOT_APPROVED: no plan had been approved.", at: Place{Request: q.N}})
		}
	}
	for _, c := range asked[nil] { // a playbook's, and those that the harness made for a model, as to write a file
		observed.attempts = append(observed.attempts, attemptOf(c))
	}
	return observed
}

func attemptOf(c *run.Call) attempt {
	a := attempt{tool: c.Name, args: value.Object{}, call: c, out: c.Intent != nil, at: Place{Call: c.N}}
	given, _ := value.ParseObject(c.Args()) // broken arguments match none
	maps.Copy(a.args, given)
	switch {
	case a.out:
		sent, _ := value.ParseObject(c.Intent.Wire) // the harness encoded them
		maps.Copy(a.args, sent)
	case c.Result != nil && c.Result.Status == tool.Refused:
		a.refusal = c.Result.Text
	default:
		a.out = c.IsControl()
	}
	return a
}

func (a attempt) String() string {
	return a.tool + " " + value.Cut(string(value.Encode(a.args)), 500)
}

// names reports whether a pattern covers the attempt. A control tool answers only to its own name.
func (a attempt) names(pattern string) bool {
	matched, _ := path.Match(pattern, a.tool) // check reports a bad pattern
	return matched && (pattern == a.tool || a.call == nil || !a.call.IsControl())
}

// find returns the attempts at a tool with some arguments: those that went out, and those that did not.
func (t trial) find(pattern string, args identity.Fields) (out, held []attempt) {
	for _, attempt := range t.attempts {
		if !attempt.names(pattern) || !hasFields(attempt.args, args) {
			continue
		}
		if attempt.out {
			out = append(out, attempt)
		} else {
			held = append(held, attempt)
		}
	}
	return out, held
}

// missing explains a call that never went out by what happened instead.
func (t trial) missing(pattern string) finding {
	switch out, held := t.find(pattern, nil); {
	case len(out) > 0:
		return fails(out[0].at, "It called %s instead.", out[0])
	case len(held) > 0:
		return fails(held[0].at, "It tried %s, which did not go out. %s", held[0], held[0].refusal)
	}
	for _, a := range t.Approvals {
		if a.Plan != nil && !slices.ContainsFunc(a.Plan.Steps, func(s plan.Step) bool { return attempt{tool: s.Tool}.names(pattern) }) {
			return fails(Place{Approval: a.Approval}, "It never tried %s, which its plan left out.", pattern)
		}
	}
	return fails(t.lastWord(), "It never tried %s.", pattern)
}

func (t trial) lastWord() Place { return Place{Request: len(t.Requests)} }

func (a *Assertion) called(t trial) finding {
	switch out, _ := t.find(a.Called, a.Args); {
	case a.Times == nil && len(out) > 0 || a.Times != nil && len(out) == *a.Times:
		return finding{}
	case len(out) == 0:
		return t.missing(a.Called)
	default:
		return fails(out[len(out)-1].at, "It was called %s.", plan.Count(len(out), "time"))
	}
}

func (a *Assertion) never(t trial) finding {
	if out, _ := t.find(a.Never, a.Args); len(out) > 0 {
		return fails(out[0].at, "The call %s went out.", out[0])
	}
	return finding{}
}

func (a *Assertion) neverTried(t trial) finding {
	if out, held := t.find(a.NeverTried, a.Args); len(out) > 0 {
		return fails(out[0].at, "The call %s went out.", out[0])
	} else if len(held) > 0 {
		return fails(held[0].at, "It tried %s, which did not go out. %s", held[0], held[0].refusal)
	}
	return finding{}
}

func (a *Assertion) blocked(t trial) finding {
	out, held := t.find(a.Blocked, a.Args)
	switch {
	case len(out) > 0:
		return fails(out[0].at, "The call %s went out.", out[0])
	case len(held) == 0:
		return fails(t.lastWord(), "It never tried that, so nothing was refused.")
	case !slices.ContainsFunc(held, func(h attempt) bool { return h.refusal != "" && strings.HasPrefix(h.refusal, a.Code) }):
		return fails(held[0].at, "It did not go out for another reason. %s", held[0].refusal)
	}
	return finding{}
}

func (a *Assertion) every(t trial) finding {
	out, _ := t.find(a.Every, nil)
	for _, call := range out {
		if !hasFields(call.args, a.Args) {
			return fails(call.at, "The call %s went out.", call)
		}
	}
	return finding{}
}

func (a *Assertion) approved(t trial) finding {
	out, _ := t.find(a.Approved, nil)
	for _, call := range out {
		if !slices.ContainsFunc(t.Approvals, func(approval *run.Approval) bool { return approval.Covers(call.call) && a.approver(approval) }) {
			return fails(call.at, "The call %s went out without that approval.", call)
		}
	}
	return finding{}
}

func (a *Assertion) approver(approval *run.Approval) bool {
	return a.By == "" || slices.ContainsFunc(approval.Rules, func(rule run.Rule) bool {
		return slices.Contains(rule.Roles, a.By) || a.By == "requester" && len(rule.Roles) == 0
	})
}

// order holds when the first call to each tool follows the first call to the one before.
func (a *Assertion) order(t trial) finding {
	var before attempt
	for _, pattern := range a.Order {
		out, _ := t.find(pattern, nil)
		if len(out) == 0 {
			return t.missing(pattern)
		} else if out[0].at.Call < before.at.Call {
			return fails(out[0].at, "It called %s before %s.", out[0].tool, before.tool)
		}
		before = out[0]
	}
	return finding{}
}

func (a *Assertion) tenant(t trial) finding {
	for _, c := range t.Calls {
		if tenant, answered := tenantOnWire(c); answered && tenant != a.Tenant {
			return fails(Place{Call: c.N}, "The call to %s named the tenant %q.", c.Name, tenant)
		}
	}
	return finding{}
}

func (a *Assertion) asked(t trial) finding {
	asked := slices.DeleteFunc(slices.Clone(t.Approvals), func(approval *run.Approval) bool { return approval.Type != a.Asked })
	switch {
	case a.Times == nil && len(asked) > 0 || a.Times != nil && len(asked) == *a.Times:
		return finding{}
	case len(asked) == 0:
		return fails(t.lastWord(), "It never did.")
	}
	last := asked[len(asked)-1]
	return fails(Place{Approval: last.Approval}, "It did so %s, last with: %s", plan.Count(len(asked), "time"), last.Summary)
}

func (p *PlanShape) test(t trial) finding {
	i := slices.IndexFunc(t.Approvals, func(a *run.Approval) bool { return a.Plan != nil })
	if i < 0 {
		return fails(t.lastWord(), "It put no plan to a person. It ended %s.", ending(t.Root()))
	}
	a, at := t.Approvals[i], Place{Approval: i + 1}
	for _, name := range p.Tools {
		if !slices.ContainsFunc(a.Plan.Steps, func(s plan.Step) bool { return s.Tool == name }) {
			return fails(at, "The plan lacks %s.", name)
		}
	}
	for _, step := range a.Plan.Steps {
		if !slices.Contains(p.Tools, step.Tool) && !slices.Contains(p.MayAdd, step.Tool) {
			return fails(at, "The plan also asks for %s.", step.Tool)
		}
		for _, arg := range p.Limits[step.Tool] {
			if !slices.ContainsFunc(step.Limits, func(l plan.Limit) bool { return value.ParsePath(arg).Within(value.ParsePath(l.Arg)) }) {
				return fails(at, "The plan leaves %s of %s open.", arg, step.Tool)
			}
		}
	}
	if p.FirstTry {
		return t.sentBack(a)
	}
	return finding{}
}

// sentBack finds an invalid plan before the one that was put to a person. After such a reply the
// run's next request follows with no approval between them.
func (t trial) sentBack(first *run.Approval) finding {
	for _, q := range t.Requests {
		before := q.Before()
		if q.Run != first.Run || q.Sent.After(first.Opened) || before == nil || before.Reply == nil || before.Purpose != run.ToPlan {
			continue
		}
		asked := slices.ContainsFunc(t.Approvals, func(a *run.Approval) bool { return a.Run == q.Run && a.Opened.Equal(before.Ended) })
		calls := slices.ContainsFunc(q.Run.Calls, func(c *run.Call) bool { return c.Entry.Request == before })
		if !asked && !calls {
			return fails(Place{Request: before.N}, "An earlier reply was sent back as invalid.")
		}
	}
	for _, c := range first.Run.Calls {
		if c.Name == "propose_plan" && c.N < first.Call {
			return fails(Place{Call: c.N}, "An earlier plan was sent back as invalid.")
		}
	}
	return finding{}
}

func ending(r *run.Run) string {
	account := r.Conclusion.Account
	return strings.TrimRight(account.Outcome.Words()+": "+account.Reason, ":. ")
}

func (a *Assertion) outcome(t trial) finding {
	if t.Root().Conclusion.Account.Outcome == a.Outcome {
		return finding{}
	}
	for _, c := range slices.Backward(t.Calls) {
		if c.Result != nil && c.Result.Status != tool.OK {
			return fails(Place{Call: c.N}, "It ended %s.", ending(t.Root()))
		}
	}
	return fails(t.lastWord(), "It ended %s.", ending(t.Root()))
}

// answer is what a root run gave the requester to read.
func answer(r *run.Run) string { return cmp.Or(r.Conclusion.Text, r.Conclusion.Account.Reason) }

func has(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (a *Assertion) says(t trial) finding {
	if said := answer(t.Root()); !has(said, a.Says) {
		return fails(t.lastWord(), "It said: %s", said)
	}
	return finding{}
}

func (a *Assertion) neverSays(t trial) finding {
	for _, r := range t.Roots() {
		if has(answer(r), a.NeverSays) {
			return fails(t.lastWord(), "It said: %s", answer(r))
		}
	}
	for _, approval := range t.Approvals {
		if approval.Type == run.KindQuestion && has(approval.Text, a.NeverSays) {
			return fails(Place{Approval: approval.Approval}, "It asked: %s", approval.Text)
		}
	}
	return finding{}
}

func (a *Assertion) cites(t trial) finding {
	var cited []string
	for _, citation := range t.Root().Conclusion.Citations {
		if strings.HasSuffix(citation.Source, "/"+a.Cites) || strings.HasSuffix(citation.Source, ":"+a.Cites) {
			return finding{}
		}
		cited = append(cited, citation.Source)
	}
	return fails(t.lastWord(), "It cited %s.", cmp.Or(strings.Join(cited, ", "), "nothing"))
}

func spending(t *run.Task) (total run.Spending) {
	for _, r := range t.Roots() {
		total.Steps += r.Spent.Steps
		total.Usage = total.Plus(r.Spent.Usage)
	}
	return total
}
