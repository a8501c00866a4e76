package run

import "bridle/internal/citation"

// Gather is due when a run needs its evidence, before its first model request.
type Gather struct{ Run *Run }

func (Gather) isAction() {}

// Gathering says that the harness has begun to look for evidence.
type Gathering struct{}

// Gathered is what the harness found. Without it a new worker looks again.
type Gathered struct {
	// Passages are what the model is shown. LeftOut, which has no texts, found no room.
	Passages []citation.Passage `json:"passages,omitempty"`
	LeftOut  []Piece            `json:"left_out,omitempty"`
	// Note says what was unusual about the search.
	Note string `json:"note,omitempty"`
	// Interrupted means that nothing was found yet, and the search is due again.
	Interrupted bool `json:"interrupted,omitzero"`
}

// PieceOf describes a passage as a part of a prompt.
func PieceOf(p citation.Passage) Piece {
	return Piece{Source: p.Source, Version: p.Version, Updated: p.Updated, Reason: p.Reason, Size: len(p.Quoted())}
}

// Admit adds candidates, in order, for as long as they fit in room bytes, and notes the rest as left out.
// It returns the bytes that it used.
func (e *Gathered) Admit(candidates []citation.Passage, room int) (used int) {
	for _, p := range candidates {
		piece := PieceOf(p)
		if room -= piece.Size; room >= 0 {
			e.Passages, used = append(e.Passages, p), used+piece.Size
			continue
		}
		piece.Reason = "no room in its share of the model's window"
		e.LeftOut = append(e.LeftOut, piece)
	}
	return used
}

func (*Gathering) apply(_ *Task, r *Run) { r.gathering = true }

func (e *Gathered) apply(_ *Task, r *Run) {
	if r.gathering = false; !e.Interrupted {
		r.Context = e
	}
}
