// Package run decides what a task does next. A Task is the state that its events add up to (their "fold"), Next names the action
// that is due, and Decide turns a person's decision into events. Nothing here reads a clock, a database or a network.
//
// The words used here are defined in docs/concepts.md, and the guarantees G1 to G9 in docs/threat-model.md.
package run

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/citation"
	"bridle/internal/content"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/splice"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// An Event is one thing that happened. Events are stored, so their JSON is a format: add to it, and
// never change what a field means.
type Event interface {
	// apply folds the event into the task. r is nil for an event of the task as a whole.
	apply(t *Task, r *Run)
}

// A Record is an event in its place in a task's log.
type Record struct {
	// Run counts from 1; it is 0 for an event of the task as a whole.
	Run   int
	Event Event
	// Seq and At are set when the record is applied.
	Seq int
	At  time.Time
}

// Submitted is a task's first event.
type Submitted struct {
	Requester identity.Person `json:"requester"`
	Metadata  identity.Fields `json:"metadata,omitempty"`
	// Origin says how the task came in: "web", "api", "schedule:NAME" and so on.
	Origin string `json:"origin,omitempty"`
	// Payload is set when a trigger started the task.
	Payload *Payload `json:"payload,omitzero"`
	// Zone is that of the requester or the schedule, such as Europe/Berlin.
	Zone string `json:"zone,omitempty"`
}

// Queued hands the task to a new worker. Any earlier worker finds it at its next commit, and stops.
type Queued struct {
	Why Wake `json:"why"`
	// Node is the one that takes it. Without it any node may.
	Node string `json:"node,omitempty"`
}

// A Wake is a reason to start a worker.
type Wake string

// The reasons to start a worker.
const (
	WakeInput    Wake = "input"    // a person added something
	WakeTimer    Wake = "timer"    // an expiry, a reminder or a retry is due
	WakeTakeover Wake = "takeover" // the last worker's node died
	WakeHandoff  Wake = "handoff"  // the last worker's node is stopping
)

// Parked says that nothing is due, so the task has no worker.
type Parked struct {
	Until time.Time `json:"until,omitzero"`
}

// Started is a run's first event.
type Started struct {
	Agent    string `json:"agent"`
	Brief    string `json:"brief"`
	Revision int64  `json:"revision"`
	// Trial is set in a scenario, where calls pass the usual checks but get fixed replies instead of reaching real tools.
	Trial *Trial `json:"trial,omitzero"`
	// Parent is the dispatching run, with its Call or its Stage (from 1).
	Parent int `json:"parent,omitzero"`
	Call   int `json:"call,omitzero"`
	Stage  int `json:"stage,omitzero"`
	// Continues is the run that this one retries.
	Continues int `json:"continues,omitzero"`
	// Playbook is set when the run follows one, in place of a plan of the model's.
	Playbook *Playbook `json:"playbook,omitzero"`
}

// A Trial is a world in which nothing real is touched.
type Trial struct {
	// Fixture is the scenario's own description of that world.
	Fixture jsontext.Value `json:"fixture"`
	// Clock, when set, is the date that the model is told.
	Clock time.Time `json:"clock,omitzero"`
	// Proposals means that the scenario says what becomes of them. Otherwise they are refused.
	Proposals bool `json:"proposals,omitzero"`
}

// TextAdded adds text for the model to read at its next turn.
type TextAdded struct {
	Source Source `json:"source"`
	Text   string `json:"text"`
	// By is set when a person wrote it.
	By *identity.Ref `json:"by,omitzero"`
}

// Requested records a model request before it is sent.
type Requested struct {
	Purpose Purpose       `json:"purpose"`
	Model   string        `json:"model"`
	Body    splice.Splice `json:"body"`
	// Size is the body's length, counting each image at its ImageWeight. Opening is about how
	// much of that is the fixed start, which cannot be shortened.
	Size    int `json:"size"`
	Opening int `json:"opening,omitzero"`
	// The request is made of the first KeptPieces pieces of the run's previous request, followed by Pieces.
	KeptPieces int     `json:"kept_pieces,omitzero"`
	Pieces     []Piece `json:"pieces,omitempty"`
	// LeftOut lists what was considered for the request and did not go in.
	LeftOut []Piece `json:"left_out,omitempty"`
}

// Replied is a model's complete reply.
type Replied struct {
	Text      string     `json:"text,omitempty"`
	Calls     []Proposed `json:"calls,omitempty"`
	Reasoning string     `json:"reasoning,omitempty"`
	// SendBack holds members that this message must carry when it goes back to the same model.
	SendBack jsontext.Value `json:"send_back,omitempty"`
	// CutOff means that the text ended at the model's output limit.
	CutOff bool  `json:"cut_off,omitzero"`
	Usage  Usage `json:"usage,omitzero"`
}

// Proposed is a call as the model wrote it.
type Proposed struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments value.Bytes    `json:"arguments"`
	SendBack  jsontext.Value `json:"send_back,omitempty"`
}

// Usage is what model requests cost.
type Usage struct {
	Input int `json:"input,omitzero"`
	// Cached is the part of Input that was read from the cache, and CacheWritten the part that was written to it.
	Cached       int     `json:"cached,omitzero"`
	CacheWritten int     `json:"cache_written,omitzero"`
	Output       int     `json:"output,omitzero"`
	Cost         float64 `json:"cost,omitzero"`
	Estimated    bool    `json:"estimated,omitzero"`
}

// Failed is a model request that gave no usable reply.
type Failed struct {
	Boundary fault.Boundary `json:"boundary"`
	Cause    string         `json:"cause"`
	// Again is when to ask again. Without it the model is given up on.
	Again time.Time `json:"again,omitzero"`
	// Overflow means that the request was too long for the model.
	Overflow bool `json:"overflow,omitzero"`
	// These are as in ModelError.
	Busy    bool `json:"busy,omitzero"`
	Silent  bool `json:"silent,omitzero"`
	BadCall bool `json:"bad_call,omitzero"`
	// Usage is that of whatever the model had written, which is billed all the same.
	Usage Usage `json:"usage,omitzero"`
}

// ReplyRefused sends the last reply back to the model, with what was wrong.
type ReplyRefused struct {
	Reason string `json:"reason"`
	// Reminder marks the one reminder of required steps.
	Reminder bool `json:"reminder,omitzero"`
}

// Asked opens an approval.
type Asked struct {
	Approval int    `json:"approval"`
	Type     Kind   `json:"kind"`
	Summary  string `json:"summary"`
	Subject
	Digest string `json:"digest"`
	// Rules must all be met.
	Rules   []Rule    `json:"rules"`
	Expires time.Time `json:"expires,omitzero"`
	Remind  time.Time `json:"remind,omitzero"`
}

// Decided is one person's decision on an approval.
type Decided struct {
	Approval int          `json:"approval"`
	By       identity.Ref `json:"by"`
	// As is the key of the colleague under whose token By decided, if any.
	As      string  `json:"as,omitempty"`
	Verdict Verdict `json:"decision"`
	Comment string  `json:"comment,omitempty"`
	// Digest is that of the subject as it was decided.
	Digest string `json:"digest"`
	// Edited is the subject after the person's edits, which void earlier votes. It leaves out a batch's rows, which never change.
	Edited *Subject `json:"edited,omitzero"`
	// Meets lists, by position, the rules toward which the vote counts.
	Meets   []int `json:"meets"`
	Settles bool  `json:"settles"`
}

// Renewed adds a new message from the requester to an open approval. Its votes so far no longer count, and it gets a new digest.
type Renewed struct {
	Approval int    `json:"approval"`
	Message  string `json:"message"`
	Digest   string `json:"digest"`
}

// Expired closes an approval that nobody decided in time.
type Expired struct {
	Approval int `json:"approval"`
}

// Reminded says that an approval has waited long enough to tell its deciders again.
type Reminded struct {
	Approval int `json:"approval"`
}

// Granted adds steps to the run's grant. Without an approval it is the agent's standing grant.
type Granted struct {
	Approval int       `json:"approval,omitzero"`
	Plan     plan.Plan `json:"plan"`
	// Dry marks a playbook's plan, granted for a run that sends no write.
	Dry bool `json:"dry,omitzero"`
}

// Intended records an attempt at a call before it is sent.
type Intended struct {
	Call   int         `json:"call"`
	Tool   string      `json:"tool"`
	Source string      `json:"source"`
	Step   string      `json:"step"`
	Effect tool.Effect `json:"effect"`
	// Wire is the arguments as they are sent.
	Wire jsontext.Value `json:"wire"`
	// Key is a write's idempotency key, the same on every attempt.
	Key      string    `json:"key,omitempty"`
	Deadline time.Time `json:"deadline"`
}

// Resulted is how an attempt at a call ended, or why none was made.
type Resulted struct {
	Call   int         `json:"call"`
	Status tool.Status `json:"status"`
	// Text is what the model is shown, or its start if it is stored as TextPart. Raw, or RawPart, is
	// what the source sent, when that holds more.
	Text     string         `json:"text"`
	Raw      value.Bytes    `json:"raw,omitempty"`
	TextPart *content.Part  `json:"text_part,omitzero"`
	RawPart  *content.Part  `json:"raw_part,omitzero"`
	Boundary fault.Boundary `json:"boundary,omitempty"`
	// Images came with the result.
	Images []content.Image `json:"images,omitempty"`
	// Step names the step that refused the call.
	Step string `json:"step,omitempty"`
	// DoneBy is the call that already made this write, before the task was retried. It counts as the step's success.
	DoneBy int `json:"done_by,omitzero"`
	// Again is when to make another attempt. The model reads only the last.
	Again time.Time   `json:"again,omitzero"`
	Input *tool.Input `json:"input,omitzero"`
	// Redacted means that a secret was cut out of the text.
	Redacted bool `json:"redacted,omitzero"`
	// Dry marks a write that a dry run would have sent.
	Dry bool `json:"dry,omitzero"`
}

// Stopped ends a run and its children as soon as their calls in flight have returned. If its Record names no run, it
// applies to the latest root run. Its reason says "A person" in place of a person's name: see Naming.
type Stopped struct {
	Outcome  Outcome        `json:"outcome"`
	Reason   string         `json:"reason"`
	Boundary fault.Boundary `json:"boundary,omitempty"`
	By       *identity.Ref  `json:"by,omitzero"`
}

// Concluded is a run's last event, except that a person may later settle a write whose outcome was unknown.
type Concluded struct {
	// Text is the model's last word.
	Text string `json:"text,omitempty"`
	// Earlier holds the model's previous answers, which did not end the run because the requester wrote again meanwhile.
	Earlier   []string            `json:"earlier,omitempty"`
	Output    jsontext.Value      `json:"output,omitempty"`
	Citations []citation.Citation `json:"citations,omitempty"`
	Account   Account             `json:"account"`
}
