package run

import "time"

// Gather is due when a run needs its evidence, before its first model request.
type Gather struct{ Run *Run }

func (Gather) isAction() {}

// Gathering says that the harness has begun to look for evidence.
type Gathering struct{}

// Gathered is what the harness found. Without it a new worker looks again.
type Gathered struct {
	Passages []Passage `json:"passages,omitempty"`
	// Note says what was unusual about the search.
	Note string `json:"note,omitempty"`
	// Interrupted means that nothing was found yet, and the search is due again.
	Interrupted bool `json:"interrupted,omitzero"`
}

// A Passage is one piece of evidence.
type Passage struct {
	Source  string    `json:"source"`
	Version string    `json:"version,omitempty"`
	Updated time.Time `json:"updated,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	Text    string    `json:"text"`
}

// Kind implements Event.
func (*Gathering) Kind() string { return "context.gathering" }

// Kind implements Event.
func (*Gathered) Kind() string { return "context.gathered" }

func (*Gathering) apply(_ *Task, r *Run) { r.gathering = true }

func (e *Gathered) apply(_ *Task, r *Run) {
	if r.gathering = false; !e.Interrupted {
		r.Context = e
	}
}
