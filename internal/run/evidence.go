package run

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Gather is due when a run needs its evidence, before its first model request.
type Gather struct{ Run *Run }

func (Gather) isAction() {}

// Gathering says that the harness has begun to look for evidence.
type Gathering struct{}

// Gathered is what the harness found. Without it a new worker looks again.
type Gathered struct {
	// Passages are what the model is shown. LeftOut, which has no texts, found no room.
	Passages []Passage `json:"passages,omitempty"`
	LeftOut  []Piece   `json:"left_out,omitempty"`
	// Note says what was unusual about the search.
	Note string `json:"note,omitempty"`
	// Interrupted means that nothing was found yet, and the search is due again.
	Interrupted bool `json:"interrupted,omitzero"`
}

// A Passage is one piece of evidence: a part of a document, or a remembered fact. The log keeps it whole,
// so a trace shows it whatever becomes of its source.
type Passage struct {
	// Ref is how a conclusion cites the passage. A fact has none.
	Ref string `json:"ref,omitempty"`
	// Source is "knowledge:COLLECTION/NAME", "memory:person" or "memory:tenant".
	Source string `json:"source"`
	// Title is a document's title, or a fact's subject.
	Title   string `json:"title,omitempty"`
	Heading string `json:"heading,omitempty"`
	Version string `json:"version,omitempty"`
	// VersionID finds that version while it is kept.
	VersionID int64 `json:"version_id,omitzero"`
	// Updated is a version's effective date if it has one, and else when the text was stored.
	Updated time.Time `json:"updated,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	Text    string    `json:"text"`
}

// Quoted is the passage as a model reads it. As one line of JSON, no text can pass for the end of it.
func (p Passage) Quoted() string {
	p.VersionID, p.Reason, p.Updated = 0, "", p.Updated.UTC().Truncate(time.Second)
	line, _ := json.Marshal(p, jsontext.AllowInvalidUTF8(true)) // nothing in it can fail to encode
	return string(line)
}

// Piece describes the passage as a part of a prompt.
func (p Passage) Piece() Piece {
	return Piece{Source: p.Source, Version: p.Version, Updated: p.Updated, Reason: p.Reason, Size: len(p.Quoted())}
}

// Admit adds candidates, in order, for as long as they fit in room bytes, and notes the rest as left out.
// It returns the bytes that it used.
func (e *Gathered) Admit(candidates []Passage, room int) (used int) {
	for _, p := range candidates {
		piece := p.Piece()
		if room -= piece.Size; room >= 0 {
			e.Passages, used = append(e.Passages, p), used+piece.Size
			continue
		}
		piece.Reason = "no room in its share of the model's window"
		e.LeftOut = append(e.LeftOut, piece)
	}
	return used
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
