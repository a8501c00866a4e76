package explain

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Phase is a part of a run's life.
type Phase string

// The phases.
const (
	PhaseTask       Phase = "task"
	PhaseContext    Phase = "context"
	PhasePlan       Phase = "plan"
	PhaseApproval   Phase = "approval"
	PhaseTools      Phase = "tools"
	PhaseExecution  Phase = "execution"
	PhaseConclusion Phase = "conclusion"
	PhaseDelivery   Phase = "delivery"
)

// Phases lists them in order.
var Phases = []Phase{PhaseTask, PhaseContext, PhasePlan, PhaseApproval, PhaseTools, PhaseExecution, PhaseConclusion, PhaseDelivery}

// A Row is one step of a timeline. What has a start and an end, such as a call, is one row.
type Row struct {
	ID     string    `json:"id" doc:"Stays the same as the task goes on. A page shows the row at ?row=ID."`
	Run    int       `json:"run"`
	Depth  int       `json:"depth" doc:"0 in a root run, 1 in its child, and so on. A script's calls are one deeper than it."`
	Phase  Phase     `json:"phase"`
	Title  string    `json:"title"`
	Detail string    `json:"detail,omitempty"`
	At     time.Time `json:"at"`
	Ended  time.Time `json:"ended,omitzero"`
	// Open means that the row has begun and not ended.
	Open bool `json:"open,omitzero"`
	// Wait marks time in which Bridle did nothing.
	Wait       bool           `json:"wait,omitzero"`
	Usage      run.Usage      `json:"usage,omitzero"`
	Boundary   fault.Boundary `json:"boundary,omitempty" doc:"Set when something went wrong here."`
	Request    int            `json:"request,omitzero" doc:"The number of the row's model request."`
	Script     string         `json:"script,omitempty" doc:"The id of the row of the script that did this."`
	CacheBreak string         `json:"cache_break,omitempty" doc:"Why the provider's cache of the run's request before did not serve this one."`

	// records holds the row's events: the one that began it, and any that ended it.
	records  []run.Record
	call     *run.Call
	delivery *Delivery
}

// Took is the row's length, or zero for an instant or an open row.
func (r *Row) Took() time.Duration {
	if r.Ended.IsZero() {
		return 0
	}
	return r.Ended.Sub(r.At)
}

func (r *Row) sentence() string { return r.Title + ". " + r.Detail }

// event finds the row's event of a type, or returns nil.
func event[E run.Event](r *Row) (found E) {
	for _, record := range r.records {
		if e, ok := record.Event.(E); ok {
			return e
		}
	}
	return found
}

// A Timeline is a task's rows in order, with each child run's beneath the row that starts it.
type Timeline struct {
	*Trace
	Rows []*Row
}

// alias names a row by what others know of it: "call-3", "approval-1" or "request-2".
func (r *Row) alias() string {
	if asked := event[*run.Asked](r); asked != nil {
		return "approval-" + strconv.Itoa(asked.Approval)
	} else if r.call != nil {
		return "call-" + strconv.Itoa(r.call.N)
	} else if event[*run.Requested](r) != nil {
		return "request-" + strconv.Itoa(r.Request)
	}
	return r.ID
}

// Row finds a row by its id or its alias, or returns nil.
func (t *Timeline) Row(id string) *Row {
	if i := slices.IndexFunc(t.Rows, func(r *Row) bool { return r.ID == id || r.alias() == id }); i >= 0 {
		return t.Rows[i]
	}
	return nil
}

// Faults selects the rows where something went wrong, as a phase selects its own.
const Faults = "faults"

// Filter returns the rows of a phase, or the Faults, that hold a text. Either can be empty.
func (t *Timeline) Filter(show, text string) []*Row {
	text = strings.ToLower(strings.TrimSpace(text))
	return slices.DeleteFunc(slices.Clone(t.Rows), func(r *Row) bool {
		shown := show == "" || show == string(r.Phase) || show == Faults && r.Boundary != ""
		return !shown || text != "" && !strings.Contains(strings.ToLower(t.Content(r)), text)
	})
}

// Content returns all the text by which a row can be found.
func (t *Timeline) Content(r *Row) string {
	parts := []string{r.Title}
	if r.call == nil {
		parts = append(parts, r.Detail)
	} else {
		parts = append(parts, string(r.call.Arguments))
	}
	for _, record := range r.records {
		switch e := record.Event.(type) {
		case *run.Started:
			parts = append(parts, e.Brief)
		case *run.ScriptStarted:
			parts = append(parts, r.call.Script.Code)
		case *run.TextAdded:
			parts = append(parts, e.Text)
		case *run.Replied:
			parts = append(parts, e.Text)
		case *run.Asked:
			parts = append(parts, e.Summary)
		case *run.Decided:
			parts = append(parts, e.Comment)
		case *run.Intended:
			parts = append(parts, string(e.Wire))
		case *run.Resulted:
			parts = append(parts, t.Task.TextOf(e))
		case *run.Concluded:
			parts = append(parts, e.Text, string(e.Output))
		case *run.Submitted:
			parts = append(parts, string(encode(e.Metadata)))
			if e.Payload != nil {
				parts = append(parts, e.Payload.Title, string(e.Payload.Data))
			}
		}
	}
	for i, part := range parts {
		parts[i] = unescaped(t.Mask.Text(part))
	}
	return strings.Join(parts, "\n")
}

// IsCall reports whether the row is a call, or an attempt at one.
func (r *Row) IsCall() bool { return r.call != nil }

// Intent returns what the row sent to a tool, or nil if it sent nothing.
func (r *Row) Intent() *run.Intended { return event[*run.Intended](r) }

// Written returns the text of a write's wire arguments, or "" for any other row.
func (t *Timeline) Written(r *Row) string {
	if intent := r.Intent(); intent != nil && intent.Effect == tool.Write {
		return unescaped(t.Mask.Text(string(intent.Wire)))
	}
	return ""
}

// Why returns what the step behind a row's call was for, and who let the call out.
func (t *Timeline) Why(r *Row) (intent string, people []string) {
	for _, a := range t.approvals(r.call) {
		for _, vote := range a.Votes {
			if !slices.Contains(people, vote.By.Name) {
				people = append(people, vote.By.Name)
			}
		}
	}
	if kept := r.call.Run.Kept; kept != nil && people == nil {
		people = keepers(kept)
	}
	step, _ := r.call.Run.Grant.Step(r.call.Intent.Step)
	return t.line(step.Intent), people
}

// unescaped spells out the strings of JSON, in which "\n8143" would otherwise read as one word.
func unescaped(text string) string {
	if !strings.Contains(text, `\`) || !value.HoldsJSON(text) {
		return text
	}
	var out strings.Builder
	for key, member := range gjson.Parse(text).ForEach {
		out.WriteString(key.Str + " " + unescaped(member.String()) + " ")
	}
	return out.String()
}
