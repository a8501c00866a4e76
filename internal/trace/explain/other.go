package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/run"
	"bridle/internal/value"
)

// aside words the events that concern how a run is carried on.
func (b *builder) aside(record run.Record) {
	switch e := record.Event.(type) {
	case *run.Compacted:
		b.add(record, PhaseContext, "Context compacted", cmp.Or(e.Summary, "Older results now show only their first words."))
	case *run.Described:
		b.add(record, PhaseTools, "Tools described", list(e.Tools))
	case *run.Switched:
		b.add(record, b.phase(record.Run), "Fell back to the model "+e.To, "The model "+e.From+map[bool]string{true: " was busy.", false: " was failing."}[e.Busy])
	case *run.Delayed:
		if !e.Until.IsZero() {
			b.add(record, b.phase(record.Run), "Waited for "+e.For, "Another run had found it so, and nothing was sent.").Wait = true
		} else if e.For != "" {
			b.add(record, b.phase(record.Run), "Waited for room", "Under the limit of "+e.For+".").Wait = true
		}
	case *run.HarnessCalled:
		b.add(record, PhaseExecution, "Bridle's own step: "+words(e.Job), e.Tool)
	case *run.Tried:
		b.add(record, PhaseExecution, "An admin tried "+e.Tool, string(e.Arguments))
	case *run.SkillLoaded:
		b.add(record, PhaseContext, "Loaded the skill "+e.Name, "From "+e.Source+", version "+e.Version)
	case *run.ProcessEnded:
		row := b.add(record, PhaseExecution, "A background command ended", fmt.Sprint("Exit status ", e.Code))
		if e.Stopped != "" {
			row.Title, row.Detail = "A background command was stopped", b.line("Because "+e.Stopped+". Still running then: "+list(e.Running))
		}
	default:
		b.other(record)
	}
}

// other words an event that has no wording of its own, from its kind and its members.
func (b *builder) other(record run.Record) {
	data := b.EventJSON(record.Event)
	row := b.add(record, b.phase(record.Run), value.Capital(words(run.KindOf(record.Event))), strings.Join(members(data), "; "))
	row.Boundary = fault.Boundary(gjson.GetBytes(data, "boundary").Str)
}

// members words each member of an event's JSON as a line.
func members(data []byte) (lines []string) {
	for key, member := range gjson.ParseBytes(data).ForEach {
		lines = append(lines, fmt.Sprintf("%s: %s", words(key.Str), member))
	}
	return lines
}

// skillsKnown quotes the list of skills in a run's first request.
func (t *Trace) skillsKnown(r *run.Run) (lines []string) {
	first := slices.IndexFunc(t.Task.Requests, func(q *run.Request) bool { return q.Run == r })
	if seen, err := t.Seen(t.Task.Requests[first]); err == nil {
		for _, piece := range seen.Pieces {
			if piece.Source == "skills" {
				lines = append(lines, value.Cut(piece.Text, findingBytes/2))
			}
		}
	}
	return lines
}
