package run

import (
	"cmp"
	"slices"
	"strings"

	"bridle/internal/spec"
	"bridle/internal/value"
)

// Sizes are reckoned in bytes. A token is taken to be three, unless the server has counted more of them.
const (
	bytesPerToken = 3
	// messageBytes is what the wire adds to a message or a call.
	messageBytes = 110
	// longestExcerpt bounds a result as it is shown, however large the window.
	longestExcerpt  = 64 << 10
	shortestExcerpt = 400
	// ClearedBytes is how much of an old result stays.
	ClearedBytes = 80
	maxOverflows = 4
)

// Compacted shortens what the model is shown from here on. The log keeps everything.
type Compacted struct {
	// The results of the turns before ClearedBefore shrink to their first words.
	ClearedBefore int `json:"cleared_before,omitzero"`
	// The model's turns before SummarizedBefore give way to Summary. What people said, and the plan, stay.
	SummarizedBefore int    `json:"summarized_before,omitzero"`
	Summary          string `json:"summary,omitempty"`
	// Room is set once the server has refused a request that should have fitted.
	Room int `json:"room,omitzero"`
}

func (k *Compacted) apply(_ *Task, r *Run) { r.Compaction, r.aside, r.failure = *k, nil, nil }

// Room is how many bytes a request may have, which leaves a quarter of the window for the reply.
func (r *Run) Room(agent *spec.CompiledAgent) int { return r.Compaction.room(agent) }

func (k Compacted) room(agent *spec.CompiledAgent) int {
	room := agent.Window / 4 * 3 * bytesPerToken
	if k.Room > 0 {
		return min(room, k.Room)
	}
	return room
}

// Shows returns how many bytes of each of a turn's results the model is shown.
func (k Compacted) Shows(entry *Entry, agent *spec.CompiledAgent) int {
	if entry.Seq < k.ClearedBefore {
		return ClearedBytes
	}
	return max(shortestExcerpt, min(longestExcerpt, k.room(agent)/6, k.room(agent)/3/max(1, len(entry.Calls))))
}

// Hides reports whether the summary stands in for a turn.
func (k Compacted) Hides(entry *Entry) bool {
	return entry.Seq < k.SummarizedBefore && (entry.Source == FromModel || entry.Source == FromHarness)
}

func (k Compacted) size(entry *Entry, agent *spec.CompiledAgent) int {
	if k.Hides(entry) {
		return 0
	}
	size := messageBytes + len(entry.Text)
	if entry.Plan != nil {
		size += 300 * (len(entry.Plan.Steps) + len(entry.Plan.Files))
	} else if entry.Reply != nil {
		size += len(entry.Reply.SendBack)
	}
	for _, c := range entry.Calls {
		size += 2*messageBytes + len(c.Name) + len(c.Arguments) + min(cmp.Or(c.Result, &Resulted{}).Size(), k.Shows(entry, agent)+messageBytes)
	}
	return size + size/8 // quotes are escaped
}

// Size is about how many bytes a run's turns take in a request.
func (k Compacted) Size(r *Run, agent *spec.CompiledAgent) (size int) {
	for _, entry := range r.Transcript {
		size += k.size(entry, agent)
	}
	return size
}

func (k Compacted) total(r *Run, agent *spec.CompiledAgent) int { return r.opening + k.Size(r, agent) }

// fit returns what must be done before the transcript fits a request, or nil if it does or if nothing would help.
func (r *Run) fit(agent *spec.CompiledAgent) Action {
	if r.last == nil || r.aside == nil && r.Compaction.total(r, agent) <= r.calibrated(agent) {
		return nil
	}
	room := r.calibrated(agent)
	next := r.Compaction
	recent := r.recentFrom(agent, room/3)
	next.ClearedBefore = max(next.ClearedBefore, recent)
	old := slices.ContainsFunc(r.Transcript, func(e *Entry) bool { return e.Source == FromModel && e.Seq < recent && !r.Compaction.Hides(e) })
	switch {
	case r.aside != nil:
		next.SummarizedBefore, next.Summary = recent, value.Cut(strings.TrimSpace(r.aside.Reply.Text), room/8)
		if next.Summary == "" { // the calls are still on record, and the old summary is better than none
			next.Summary = r.Compaction.Summary
		}
	case old && next.total(r, agent) > room*2/3: // clearing alone would be due again within a few turns
		return Generate{Run: r, Purpose: ToSummarize, Before: recent}
	case next == r.Compaction || !old:
		return nil
	}
	return Append{r.record(&next)}
}

// calibrated is Room, reduced if the provider counted more tokens in the last request than Bridle had estimated.
func (r *Run) calibrated(agent *spec.CompiledAgent) int {
	q := r.last
	for q != nil && q.Purpose.aside() {
		q = q.before
	}
	room := r.Room(agent)
	if q == nil || q.Reply == nil || q.Reply.Usage.Input*bytesPerToken <= q.Size {
		return room
	}
	return max(room/3, room/bytesPerToken*q.Size/q.Reply.Usage.Input)
}

// recentFrom returns where the latest turns that fit in so many bytes begin. The last turn always counts.
func (r *Run) recentFrom(agent *spec.CompiledAgent, room int) (seq int) {
	for _, entry := range slices.Backward(r.Transcript) {
		if room -= r.Compaction.size(entry, agent); room < 0 && seq > 0 {
			break
		}
		if entry.Source == FromModel {
			seq = entry.Seq
		}
	}
	return seq
}

// shrink answers a server's refusal of a request as too long. It returns nil if the next would be no shorter.
func (r *Run) shrink(agent *spec.CompiledAgent) Action {
	next := r.Compaction
	next.Room = min(r.Room(agent), r.last.Size) * 3 / 5
	probe := *r
	probe.Compaction = next
	next.ClearedBefore = max(next.ClearedBefore, probe.recentFrom(agent, next.Room/3))
	probe.Compaction = next
	shorter := next.total(r, agent) < r.Compaction.total(r, agent) || probe.fit(agent) != nil ||
		r.last.Purpose == ToSummarize || probe.Indexed(agent) && r.opening > next.Room
	if !shorter || r.failures > maxOverflows || r.last.Purpose == ToWrite || r.last.Purpose == ToRepair {
		return nil
	}
	return Append{r.record(&next)}
}

// Abridged reports whether the model has been shown less than the whole of some result.
func (r *Run) Abridged(agent *spec.CompiledAgent) bool {
	return r.Compaction.ClearedBefore > 0 || r.longestResult > shortestExcerpt && slices.ContainsFunc(r.Calls, func(c *Call) bool {
		return c.InTranscript() && c.State == Done && c.Result.Size() > r.Compaction.Shows(c.Entry, agent)
	})
}
