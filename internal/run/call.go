package run

import (
	"slices"
	"time"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Call is one call that a model proposed, and what became of it.
type Call struct {
	// Proposed is the call as the model wrote it; Args gives the arguments now in force.
	Proposed
	// N counts across the task.
	N     int
	Run   *Run
	Entry *Entry
	State CallState
	// Job is set for a call of the harness's own, whose Entry is in no transcript.
	Job Job

	// Intent is the latest attempt, if any was made.
	Intent      *Intended
	Attempts    int
	Sent, Ended time.Time
	Result      *Resulted
	// Approval is the latest one that was asked about this call.
	Approval *Approval
	// Confirmed is what a person saw and approved.
	Confirmed *Subject
	Child     *Run
	// Input is a source's question, with the answer once there is one.
	Input *tool.Input

	again time.Time
	// charged means that the call counts against its step. doubted means that some attempt may have landed.
	charged, doubted bool
	evidence         *plan.Evidence
}

// A CallState is where a call stands.
type CallState string

// The states of a call.
const (
	Pending    CallState = "pending"
	Held       CallState = "held" // for a person
	Flying     CallState = "in_flight"
	Dispatched CallState = "dispatched"
	InDoubt    CallState = "in_doubt" // a write whose outcome is unknown, and which nobody has been asked about
	Done       CallState = "done"
)

// addCall numbers a new call of an entry, and makes it pending.
func (r *Run) addCall(entry *Entry, proposed Proposed) *Call {
	t := r.task
	c := &Call{Proposed: proposed, N: len(t.Calls) + 1, Run: r, Entry: entry, State: Pending}
	t.Calls, r.Calls, r.pending, entry.Calls = append(t.Calls, c), append(r.Calls, c), append(r.pending, c), append(entry.Calls, c)
	return c
}

// Args returns the model's arguments, or the approver's edit of them.
func (c *Call) Args() []byte {
	if c.Confirmed != nil {
		return c.Confirmed.Arguments
	}
	if c.Job != "" && c.Intent != nil {
		return c.Intent.Wire
	}
	return []byte(c.Arguments)
}

// IsWrite reports whether an attempt was made at the call as a write.
func (c *Call) IsWrite() bool { return c.Intent != nil && c.Intent.Effect == tool.Write }

// Succeeded reports whether the call has ended well.
func (c *Call) Succeeded() bool { return c.State == Done && c.Result.Status == tool.OK }

// Evidence returns what a successful call was given and what it returned.
func (c *Call) Evidence() plan.Evidence {
	if c.evidence == nil {
		c.evidence = &plan.Evidence{
			Arguments: value.Array{value.OfText(string(c.Args())), value.OfText(string(c.Intent.Wire))},
			Result:    value.OfText(c.Result.Text),
		}
	}
	return *c.evidence
}

const (
	callAttempts     = 3
	pacedAttempts    = 20
	firstCallBackoff = 250 * time.Millisecond
)

// Outcome records how the attempt in flight ended, and decides whether to make another. Whether a
// write in doubt may really be sent again is decided when that time comes.
func (c *Call) Outcome(response tool.Response, now time.Time) Record {
	result := &Resulted{
		Call: c.N, Status: response.Status, Text: value.Valid(response.Text),
		Raw: value.Bytes(response.Raw), Boundary: response.Boundary, Input: response.Input,
	}
	if result.Raw == "" && result.Text != response.Text {
		result.Raw = value.Bytes(response.Text)
	}
	// Only a success settles a doubt: a repeat may be refused just because the first attempt is still at work.
	if c.doubted && response.Status != tool.OK && response.Status != tool.Unknown {
		result.Status, result.Input = tool.Unknown, nil
		result.Text += " That was a repeat, and the first attempt may have been carried out."
	}
	if result.Status == tool.Unknown && c.Intent.Effect == tool.Local && c.Job == "" {
		result.Text += " It may have partly run, and was not run again."
	}
	harmless := response.Status == tool.Unsent || c.Intent.Effect == tool.Read
	if response.RetryAfter > 0 && response.Retryable && harmless && c.Attempts < pacedAttempts {
		result.Again = now.Add(min(response.RetryAfter, longestAdvice))
	} else if c.Attempts < callAttempts && (response.Retryable && harmless || result.Status == tool.Unknown && c.IsWrite()) {
		result.Again = now.Add(firstCallBackoff << (c.Attempts - 1))
	}
	return c.Run.record(result)
}

func (c *Call) refuse(boundary fault.Boundary, text string) Record {
	return c.Run.record(&Resulted{Call: c.N, Status: tool.Refused, Boundary: boundary, Text: value.Valid(text)})
}

func (c *Call) answer(text string) Record {
	return c.Run.record(&Resulted{Call: c.N, Status: tool.OK, Text: text})
}

func (e *Intended) apply(t *Task, r *Run) {
	c := t.Call(e.Call)
	c.Intent, c.State, c.Attempts, c.again = e, Flying, c.Attempts+1, time.Time{}
	if r.Delay = ""; c.Sent.IsZero() {
		c.Sent = t.Now
	}
	if !c.charged {
		c.charged = true
		r.used[e.Step]++
	}
	if c.IsWrite() {
		t.writing = c
	}
}

func (e *Resulted) apply(t *Task, r *Run) {
	c := t.Call(e.Call)
	c.Result, c.Ended, c.again = e, t.Now, e.Again
	if e.Status == tool.Unknown && c.IsWrite() {
		c.State, c.doubted = InDoubt, true
		return
	}
	if t.writing == c {
		t.writing = nil
	}
	if c.charged && (e.Status == tool.Unsent || e.Status == tool.NeedsInput || !e.Again.IsZero()) {
		c.charged = false // it is charged afresh if it goes out again
		r.used[c.Intent.Step]--
	}
	if e.Status == tool.NeedsInput {
		c.State, c.Input, c.Attempts = Pending, e.Input, 0
	} else if !e.Again.IsZero() {
		c.State = Pending
	} else {
		r.finish(c)
	}
}

func (r *Run) finish(c *Call) {
	c.State = Done
	r.pending = slices.DeleteFunc(r.pending, func(other *Call) bool { return other == c })
	if c.Job != "" {
		return
	}
	r.longestResult = max(r.longestResult, len(c.Result.Text))
	if c.Succeeded() {
		r.repeats = 0
		if c.Intent != nil {
			r.proven[c.Intent.Step] = append(r.proven[c.Intent.Step], c)
		}
		return
	}
	if earlier := r.task.Call(c.Result.DoneBy); earlier != nil {
		r.proven[c.Result.Step] = append(r.proven[c.Result.Step], earlier)
	}
	// Only a repeat in a later turn counts: within one reply the model has not yet seen the failure.
	if last := r.lastFailure; last == nil || last.Name != c.Name || last.Arguments != c.Arguments {
		r.repeats = 1
	} else if last.Entry != c.Entry {
		r.repeats++
	}
	r.lastFailure = c
}
