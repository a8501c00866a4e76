package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Script is JavaScript that calls tools, written by a model or kept in a playbook. Its calls go through the
// same checks as a model's, and their record is enough to run it again to the same point.
type Script struct {
	// Call is the one whose result is the script's.
	Call *Call
	Code string
	// Clock stands still.
	Clock time.Time
	// Pauses holds what it has waited for, in order.
	Pauses []*Pause

	// rejected means that a person has turned some of its calls down, so it asks nobody again.
	rejected bool
	refusals int
}

// A Pause is one read of a script, or the writes of one commit.
type Pause struct {
	Script *Script
	Calls  []*Call
	// Last means that the script's end committed the calls, so it never sees their results.
	Commit, Last bool

	// begun means that one of its calls has been sent or shown to a person, asked
	// that one was shown, and refused that one was refused.
	begun, asked, refused bool
}

// Compute is due when a script can go on. It ends in Called or Ended.
type Compute struct{ *Script }

func (Compute) isAction() {}

// ScriptStarted makes a script of a model's call. With no Call it starts the playbook's.
type ScriptStarted struct {
	Call int `json:"call,omitzero"`
	// Clock is the time that the script is told. A replay must be told the same, which the time of a commit need not be.
	Clock time.Time `json:"clock"`
}

// ScriptCalled records what a script waits for.
type ScriptCalled struct {
	// Script is the number of its call.
	Script int          `json:"script"`
	Calls  []ScriptCall `json:"calls"`
	Commit bool         `json:"commit,omitzero"`
	Last   bool         `json:"last,omitzero"`
}

// A ScriptCall is a call as a script made it.
type ScriptCall struct {
	Tool      string      `json:"tool"`
	Arguments value.Bytes `json:"arguments"`
}

func (e *ScriptStarted) apply(t *Task, r *Run) {
	s := &Script{Call: t.Call(e.Call), Clock: e.Clock}
	if s.Call == nil {
		s.Call, s.Code = r.addCall(&Entry{Source: FromHarness, Seq: t.Seq, At: t.Now}, Proposed{Name: spec.RunScript, Arguments: "{}"}), r.Playbook.Script
	} else {
		s.Code = gjson.GetBytes(s.Call.Args(), "code").Str
	}
	s.Call.Script = s
}

func (e *ScriptCalled) apply(t *Task, r *Run) {
	s := t.Call(e.Script).Script
	p, entry := &Pause{Script: s, Commit: e.Commit, Last: e.Last}, &Entry{Source: FromHarness, Seq: t.Seq, At: t.Now, Request: s.Call.Entry.Request}
	sending := &streak{mixed: slices.ContainsFunc(e.Calls, func(c ScriptCall) bool { return c.Tool != e.Calls[0].Tool })}
	later := r.pending
	r.pending = nil
	for _, made := range e.Calls {
		c := r.addCall(entry, Proposed{Name: made.Tool, Arguments: made.Arguments})
		c.MadeBy, c.streak = p, sending
	}
	p.Calls, s.Pauses, r.pending = entry.Calls, append(s.Pauses, p), append(r.pending, later...)
}

// startsScript reports whether the model has called run_script, and was offered it.
func (c *Call) startsScript(f Facts) bool {
	return c.Name == spec.RunScript && c.MadeBy == nil && (c.Script != nil || c.Entry.Request != nil && c.Run.offersScripts(f.Agent(c.Run)))
}

// mostRefusals ends a script that catches refusals and goes on trying. Those of one commit count as one.
const mostRefusals = 25

func (c *Call) nextInScript(f Facts) Action {
	s := c.Script
	if live := f.Live.Agent(c.Run.Agent); c.Entry.Request != nil && (live == nil || !live.Scripts) {
		return Append{c.refuse(fault.Harness, "TOOL_WITHDRAWN: an admin has withdrawn run_script."+s.writesInWords())}
	} else if s != nil && s.refusals >= mostRefusals {
		return Append{s.Failed(fmt.Sprintf("It was stopped after %d refusals.", mostRefusals), 0)}
	} else if s != nil {
		return Compute{s}
	}
	if code, err := textIn(c, "code"); err != nil || len(code) > spec.MostScript {
		return Append{c.refuse(fault.Model, fmt.Sprintf("INVALID_ARGUMENTS: give code as a text of at most %d KiB.", spec.MostScript>>10))}
	}
	return Append{c.Run.startScript(c.N, f)}
}

func (r *Run) startScript(call int, f Facts) Record {
	return r.record(&ScriptStarted{Call: call, Clock: cmp.Or(cmp.Or(r.Trial, &Trial{}).Clock, f.Now)})
}

// Input is that of the run's playbook, if it has one.
func (s *Script) Input() jsontext.Value { return cmp.Or(s.Call.Run.Playbook, &Playbook{}).Input }

// Collects reports whether a call is held until the script commits its writes. Only the revision that the run started with
// decides, so that a replay decides the same. A write with invalid arguments is not held, so the script gets the error at that
// line.
func (s *Script) Collects(name, arguments string, f Facts) bool {
	t := f.Agent(s.Call.Run).Tool(name)
	if t == nil || t.Effect != tool.Write {
		return false
	}
	_, err := t.Accept([]byte(arguments))
	return err == nil
}

// Called records the script's next pause.
func (s *Script) Called(calls []ScriptCall, commit, last bool) Record {
	return s.Call.Run.record(&ScriptCalled{Script: s.Call.N, Calls: calls, Commit: commit, Last: last})
}

// ForScript returns the call's result as a script gets it, and whether that is a success.
func (c *Call) ForScript() (text string, ok bool) {
	if c.Result.Dry {
		return "null", true
	} else if earlier := c.Run.task.Call(c.Result.DoneBy); earlier != nil {
		return earlier.Text(), true
	}
	return c.Text(), c.Succeeded()
}

// Calls lists all that the script has made, or only those that it has committed.
func (s *Script) Calls(onlyCommitted bool) (calls []*Call) {
	for _, p := range s.Pauses {
		if p.Commit || !onlyCommitted {
			calls = append(calls, p.Calls...)
		}
	}
	return calls
}

// OldestRead returns when the script first got a result, or zero if it has read nothing.
func (s *Script) OldestRead() time.Time {
	if i := slices.IndexFunc(s.Pauses, func(p *Pause) bool { return !p.Commit && p.Calls[0].Succeeded() }); i >= 0 {
		return s.Pauses[i].Calls[0].Ended
	}
	return time.Time{}
}
