package run

import (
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

// Kind implements Event.
func (*Compacted) Kind() string { return "context.compacted" }

func (k *Compacted) apply(_ *Task, r *Run) { r.Compaction, r.aside, r.failure = *k, nil, nil }

// Room is how many bytes a request may have, which leaves a quarter of the window for the reply.
func (r *Run) Room(role *spec.Role) int { return r.Compaction.room(role) }

func (k Compacted) room(role *spec.Role) int {
	room := role.Window / 4 * 3 * bytesPerToken
	if k.Room > 0 {
		return min(room, k.Room)
	}
	return room
}

// Shows returns how many bytes of each of a turn's results the model is shown.
func (k Compacted) Shows(entry *Entry, role *spec.Role) int {
	if entry.Seq < k.ClearedBefore {
		return ClearedBytes
	}
	return max(shortestExcerpt, min(longestExcerpt, k.room(role)/6, k.room(role)/3/max(1, len(entry.Calls))))
}

// Hides reports whether the summary stands in for a turn.
func (k Compacted) Hides(entry *Entry) bool {
	return entry.Seq < k.SummarizedBefore && (entry.Source == FromModel || entry.Source == FromHarness)
}

func (k Compacted) size(entry *Entry, role *spec.Role) int {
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
		size += 2*messageBytes + len(c.Name) + len(c.Arguments) + min(len(c.Result.Text), k.Shows(entry, role)+messageBytes)
	}
	return size + size/8 // quotes are escaped
}

func (k Compacted) total(r *Run, role *spec.Role) int {
	total := r.opening
	for _, entry := range r.Transcript {
		total += k.size(entry, role)
	}
	return total
}

// fit returns what must be done before the transcript fits a request, or nil if it does or if nothing would help.
func (r *Run) fit(role *spec.Role) Action {
	if r.last == nil || r.aside == nil && r.Compaction.total(r, role) <= r.calibrated(role) {
		return nil
	}
	room := r.calibrated(role)
	next := r.Compaction
	recent := r.recentFrom(role, room/3)
	next.ClearedBefore = max(next.ClearedBefore, recent)
	old := slices.ContainsFunc(r.Transcript, func(e *Entry) bool { return e.Source == FromModel && e.Seq < recent && !r.Compaction.Hides(e) })
	switch {
	case r.aside != nil:
		next.SummarizedBefore, next.Summary = recent, value.Cut(strings.TrimSpace(r.aside.Reply.Text), room/8)
		if next.Summary == "" { // the calls are still on record, and the old summary is better than none
			next.Summary = r.Compaction.Summary
		}
	case old && next.total(r, role) > room*2/3: // clearing alone would be due again within a few turns
		return Generate{Run: r, Purpose: ToSummarize, Before: recent}
	case next == r.Compaction || !old:
		return nil
	}
	return Append{r.record(&next)}
}

// calibrated is Room, lessened if the server counted more tokens than were reckoned.
func (r *Run) calibrated(role *spec.Role) int {
	q := r.last
	for q != nil && q.Purpose.aside() {
		q = q.before
	}
	room := r.Room(role)
	if q == nil || q.Reply == nil || q.Reply.Usage.Input*bytesPerToken <= q.Size {
		return room
	}
	return max(room/3, room/bytesPerToken*q.Size/q.Reply.Usage.Input)
}

// recentFrom returns where the latest turns that fit in so many bytes begin. The last turn always counts.
func (r *Run) recentFrom(role *spec.Role, room int) (seq int) {
	for _, entry := range slices.Backward(r.Transcript) {
		if room -= r.Compaction.size(entry, role); room < 0 && seq > 0 {
			break
		}
		if entry.Source == FromModel {
			seq = entry.Seq
		}
	}
	return seq
}

// shrink answers a server's refusal of a request as too long. It returns nil if the next would be no shorter.
func (r *Run) shrink(role *spec.Role) Action {
	next := r.Compaction
	next.Room = min(r.Room(role), r.last.Size) * 3 / 5
	probe := *r
	probe.Compaction = next
	next.ClearedBefore = max(next.ClearedBefore, probe.recentFrom(role, next.Room/3))
	probe.Compaction = next
	shorter := next.total(r, role) < r.Compaction.total(r, role) || probe.fit(role) != nil ||
		r.last.Purpose == ToSummarize || probe.Indexed(role) && r.opening > next.Room
	if !shorter || r.failures > maxOverflows || r.last.Purpose == ToWrite || r.last.Purpose == ToRepair {
		return nil
	}
	return Append{r.record(&next)}
}

// Abridged reports whether the model has been shown less than the whole of some result.
func (r *Run) Abridged(role *spec.Role) bool {
	return r.Compaction.ClearedBefore > 0 || r.longestResult > shortestExcerpt && slices.ContainsFunc(r.Calls, func(c *Call) bool {
		return c.Job == "" && c.State == Done && len(c.Result.Text) > r.Compaction.Shows(c.Entry, role)
	})
}
