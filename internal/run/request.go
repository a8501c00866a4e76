package run

import (
	"fmt"
	"time"
)

// A Purpose says what a model is asked for, and so which check its reply must pass.
type Purpose string

// The purposes.
const (
	ToPlan      Purpose = "plan"
	ToAct       Purpose = "act"
	ToWrite     Purpose = "file"
	ToRepair    Purpose = "repair"
	ToSummarize Purpose = "summary"
)

// aside is true for a request that is not part of the conversation, such as for a summary or a file. It is offered no tools.
func (p Purpose) aside() bool { return p != ToPlan && p != ToAct }

// A Request is one model request, with how it ended.
type Request struct {
	*Requested
	// N counts across the task.
	N           int
	Run         *Run
	Sent, Ended time.Time
	Reply       *Replied
	Failure     *Failed

	before *Request
	// asked is its event.
	asked int
}

// A Piece is one part of a model request, with where it came from.
type Piece struct {
	// Source is such as "rules", "requester" or "tool:NAME".
	Source string `json:"source"`
	// Message is the position, in the request, of the message that holds the piece.
	Message int `json:"message,omitzero"`
	// Size is the length of the piece's text, in bytes.
	Size    int       `json:"size"`
	Reason  string    `json:"reason,omitempty"`
	Version string    `json:"version,omitempty"`
	Updated time.Time `json:"updated,omitzero"`
	// Image is the key of the image that goes with the piece.
	Image string `json:"image,omitempty"`
}

// Last returns the run's latest request, or nil.
func (r *Run) Last() *Request { return r.last }

// Before returns the same run's request before q, or nil.
func (q *Request) Before() *Request { return q.before }

// history returns the run's requests up to q, in order.
func (q *Request) history() []*Request {
	if q == nil {
		return nil
	}
	return append(q.before.history(), q)
}

// Bytes rebuilds the body that was sent, with a slot for each image, and checks it against its hash.
func (q *Request) Bytes() (body []byte, err error) {
	for _, step := range q.history() {
		body = step.Body.Apply(body, func(call int) string { return q.Run.task.Call(call).Text() })
	}
	if !q.Body.Matches(body) {
		return nil, fmt.Errorf("model request %d does not match its recorded hash", q.N)
	}
	return body, nil
}

// AllPieces returns the pieces of the whole request.
func (q *Request) AllPieces() (pieces []Piece) {
	for _, step := range q.history() {
		pieces = append(pieces[:step.KeptPieces], step.Pieces...)
	}
	return pieces
}

// SharedPieces counts the pieces with which both q, which may be nil, and the next request begin.
func (q *Request) SharedPieces(next []Piece) (shared int) {
	if q != nil {
		shared = min(len(next), q.KeptPieces+len(q.Pieces))
	}
	for i := shared - 1; i >= 0; i-- {
		for i < q.KeptPieces {
			q = q.before
		}
		if q.Pieces[i-q.KeptPieces] != next[i] {
			shared = i
		}
	}
	return shared
}

func (e *Requested) apply(t *Task, r *Run) {
	q := &Request{Requested: e, N: len(t.Requests) + 1, Run: r, Sent: t.Now, before: r.last, asked: t.Seq}
	t.Requests = append(t.Requests, q)
	r.Asking, r.last, r.again, r.failure, r.Delay = q, q, time.Time{}, nil, ""
	if !e.Purpose.aside() {
		r.opening = e.Opening
	}
	r.spend(Spending{Steps: 1})
}

func (e *Replied) apply(t *Task, r *Run) {
	q := r.last
	q.Reply, q.Ended, r.setbacks = e, t.Now, setbacks{}
	r.spend(Spending{Usage: e.Usage})
	if q.Purpose.aside() {
		r.aside = q
		r.endRequest()
		return
	}
	entry := &Entry{Source: FromModel, Text: e.Text, Seq: t.Seq, At: t.Now, Reply: e, Request: q}
	for _, proposed := range r.takenUp(e.Calls) {
		r.addCall(entry, proposed)
	}
	r.Transcript = append(r.Transcript, entry)
	if len(entry.Calls) == 0 {
		entry.overtaken = r.messagesAfter(q.asked) != nil
		r.reply, entry.draft = entry, q.Purpose == ToPlan && entry.Overtaken() == ""
	} else if q.Purpose == ToAct {
		r.returns = 0
	}
	r.endRequest()
}

// takenUp returns the calls of a reply that will get a result. If a model that is still planning calls
// anything but a planning tool, none does: the reply is treated as an invalid plan (G1).
func (r *Run) takenUp(calls []Proposed) []Proposed {
	for _, call := range calls {
		if k := findControl(call.Name); r.last.Purpose == ToPlan && (k == nil || k.planning == nil) {
			return nil
		}
	}
	return calls
}

func (r *Run) endRequest() {
	r.Transcript, r.held, r.Asking = append(r.Transcript, r.held...), nil, nil
}

func (e *ReplyRefused) apply(_ *Task, r *Run) {
	if r.aside != nil {
		r.aside, r.Complaint, r.returns = nil, e.Reason, r.returns+1
		return
	}
	r.tell(&Entry{Source: FromHarness, Text: e.Reason, draft: r.last.Purpose == ToPlan})
	r.reply, r.returns, r.reminded = nil, r.returns+1, r.reminded || e.Reminder
}
