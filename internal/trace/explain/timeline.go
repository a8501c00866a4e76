package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A builder makes rows from records, in the log's order.
type builder struct {
	*Trace
	// rows holds each run's own rows. The task's go with the root run of their time.
	rows map[int][]*Row
	root int
	// asking is by run, and inFlight by call.
	asking, inFlight map[int]*Row
	requests         int
	// parked is when the present pause began. It gets a row only if a timer ends it, as an approval has its own.
	parked time.Time
	// prefixes is by run.
	prefixes map[int]prefix
}

// Timeline lays the trace out as rows.
func (t *Trace) Timeline() *Timeline {
	b := &builder{Trace: t, rows: map[int][]*Row{}, root: 1, asking: map[int]*Row{}, inFlight: map[int]*Row{}, prefixes: map[int]prefix{}}
	for _, record := range t.Records {
		b.take(record)
		b.noteCache(record)
	}
	for i := range t.Deliveries {
		b.deliver(i)
	}
	timeline := &Timeline{Trace: t}
	for _, root := range t.Task.Roots() {
		timeline.Rows = b.flatten(timeline.Rows, root.ID, 0)
	}
	return timeline
}

func (b *builder) flatten(out []*Row, id, depth int) []*Row {
	for _, row := range b.rows[id] {
		if row.Depth, out = depth, append(out, row); row.Script != "" {
			row.Depth++
		}
		if row.Run != id && row.Run != 0 {
			out = b.flatten(out, row.Run, depth+1)
		}
	}
	return out
}

func (b *builder) add(record run.Record, phase Phase, title, detail string) *Row {
	row := &Row{
		ID: strconv.Itoa(record.Seq), Run: record.Run, Phase: phase, Title: b.line(title), Detail: b.line(detail),
		At: record.At, records: []run.Record{record},
	}
	owner := cmp.Or(record.Run, b.root)
	if started, ok := record.Event.(*run.Started); ok && started.Parent != 0 {
		owner = started.Parent
	}
	b.rows[owner] = append(b.rows[owner], row)
	return row
}

func (b *builder) end(row *Row, record run.Record, detail string) {
	row.Open, row.Ended, row.Detail, row.records = false, record.At, b.line(detail), append(row.records, record)
}

func (b *builder) take(record run.Record) {
	switch e := record.Event.(type) {
	case *run.Submitted:
		b.add(record, PhaseTask, "Submitted by "+e.Requester.Ref().Name, "Tenant "+e.Requester.Tenant+", through "+cmp.Or(e.Origin, "Bridle"))
	case *run.Queued:
		b.wake(record, e)
	case *run.Parked:
		b.parked = record.At
	case *run.Started:
		b.start(record, e)
	case *run.Requested:
		b.request(record, e)
	case *run.Replied:
		b.reply(record, e)
	case *run.Failed:
		row := b.asking[record.Run]
		b.end(row, record, e.Cause)
		row.Boundary, row.Usage = e.Boundary, e.Usage
		b.backOff(record, row.Phase, e.Again)
	case *run.Asked:
		b.ask(record, e)
	case *run.Intended:
		b.intend(record, e)
	case *run.Resulted:
		b.result(record, e)
	case *run.Gathering:
		b.asking[record.Run] = b.add(record, PhaseContext, "Looked for evidence", "")
		b.asking[record.Run].Open = true
	case *run.Gathered:
		b.gathered(record, e)
	case *run.ScriptStarted, *run.ScriptCalled, *run.TurnTaken:
		b.script(record)
	default:
		b.instant(record)
	}
}

// instant words the events that have no length.
func (b *builder) instant(record run.Record) {
	switch e := record.Event.(type) {
	case *run.TextAdded:
		b.add(record, b.phase(record.Run), "The "+string(e.Source)+" told the model", e.Text)
	case *run.Attached:
		b.add(record, PhaseContext, "The requester attached "+plan.Count(len(e.Files), "file"), e.Files[0].Path)
	case *run.ReplyRefused:
		if row := b.add(record, b.phase(record.Run), "Reply sent back to the model", e.Reason); !e.Reminder {
			row.Boundary = fault.Model
		}
	case *run.Decided:
		title := e.By.Name + " " + cmp.Or(verdictWords[e.Verdict], words(e.Verdict))
		if e.Edited != nil {
			title += ", with edits"
		}
		b.add(record, PhaseApproval, title, e.Comment)
	case *run.Expired:
		b.add(record, PhaseApproval, "Nobody decided in time", "")
	case *run.Renewed:
		b.add(record, PhaseApproval, "The requester wrote again, so any votes so far are void", e.Message)
	case *run.Reminded:
		b.add(record, PhaseApproval, "The deciders were reminded", "")
	case *run.Granted:
		title := "Tools granted"
		if isStanding(e) {
			title = "Tools granted in advance"
		}
		b.add(record, PhaseTools, title, list(toolsOf(e.Plan.Steps)))
	case *run.Stopped:
		b.add(record, PhaseConclusion, "Stopped: "+e.Outcome.Words(), run.Naming(e.By, e.Reason))
	case *run.Concluded:
		row := b.add(record, PhaseConclusion, "Concluded: "+e.Account.Outcome.Words(), cmp.Or(e.Account.Named().Reason, e.Text))
		row.Boundary = e.Account.Boundary
	default:
		b.aside(record)
	}
}

var verdictWords = map[run.Verdict]string{
	run.Approve: "approved", run.Reject: "rejected", run.Revise: "asked for a revision", run.Answer: "answered",
	run.Happened: "found that it happened", run.DidNotHappen: "found that it did not happen",
}

// phase is that of the run's latest row, for an event that can come at any time.
func (b *builder) phase(id int) Phase {
	if row := b.asking[id]; row != nil {
		return row.Phase
	}
	return PhaseContext
}

func isStanding(e *run.Granted) bool {
	return slices.ContainsFunc(e.Plan.Steps, func(s plan.Step) bool { return s.Standing })
}

func toolsOf(steps []plan.Step) (names []string) {
	for _, step := range steps {
		if !slices.Contains(names, step.Tool) {
			names = append(names, step.Tool)
		}
	}
	return names
}

func (b *builder) start(record run.Record, e *run.Started) {
	r := b.Task.Run(record.Run)
	title, phase := "Agent "+e.Agent, PhaseTask
	switch {
	case e.Stage > 0:
		title, phase = fmt.Sprintf("Stage %d: agent %s", e.Stage, e.Agent), PhaseExecution
	case e.Parent > 0:
		title, phase = "Dispatched agent "+e.Agent, PhaseExecution
	case e.Continues > 0:
		title = "Retry: agent " + e.Agent
	case e.Playbook != nil:
		title = "Playbook " + e.Playbook.Name + ": agent " + e.Agent
	case r.ID > 1:
		title = "Follow-up: agent " + e.Agent
	}
	if r.Parent == nil {
		b.root = r.ID
	}
	row := b.add(record, phase, title, e.Brief)
	row.Ended, row.Open, row.Usage = r.Ended, r.Conclusion == nil, r.Spent.Usage
}

func (b *builder) wake(record run.Record, e *run.Queued) {
	switch e.Why {
	case run.WakeTakeover:
		row := b.add(record, PhaseTask, "Taken over", "The node that held the task stopped without handing it on.")
		row.Boundary, row.Wait, row.At, row.Ended = fault.Runtime, true, b.Records[record.Seq-2].At, record.At
	case run.WakeHandoff:
		b.add(record, PhaseTask, "Handed on", "The node that held the task was stopping.")
	case run.WakeTimer:
		row := b.add(record, PhaseTask, "Woken by a timer", "")
		if !b.parked.IsZero() {
			row.Wait, row.At, row.Ended = true, b.parked, record.At
		}
	case run.WakeInput:
	}
	b.parked = time.Time{}
}

func (b *builder) backOff(record run.Record, phase Phase, again time.Time) {
	if again.After(record.At) {
		row := b.add(record, phase, "Waited to try again", "")
		row.ID, row.Wait, row.Ended, row.records = row.ID+"w", true, again, nil
	}
}

func (b *builder) request(record run.Record, e *run.Requested) {
	b.requests++
	if q := b.Task.Requests[b.requests-1]; q.Before() == nil {
		var sources []string
		for _, piece := range e.Pieces {
			sources = append(sources, piece.Source)
		}
		row := b.add(record, PhaseContext, "Context assembled", list(slices.Compact(sources)))
		row.ID, row.Request, row.records = row.ID+"c", q.N, nil
	}
	phase, title := PhaseExecution, "Model "+e.Model
	if e.Purpose == run.ToPlan {
		phase, title = PhasePlan, title+" plans"
	} else if e.Purpose != run.ToAct {
		title += ": " + words(e.Purpose)
	}
	row := b.add(record, phase, title, "")
	row.Open, row.Request, b.asking[record.Run] = true, b.requests, row
}

func (b *builder) reply(record run.Record, e *run.Replied) {
	row, detail := b.asking[record.Run], e.Text
	if len(e.Calls) > 0 {
		var names []string
		for _, call := range e.Calls {
			names = append(names, call.Name)
		}
		detail = "Calls " + list(names)
	} else if row.Phase == PhasePlan {
		if proposal, err := plan.Find(e.Text); err == nil && proposal.HasPlan() {
			detail = "Proposes " + list(toolsOf(proposal.Steps))
		}
	}
	b.end(row, record, cmp.Or(strings.TrimSpace(detail), "An empty reply"))
	row.Usage = e.Usage
}

func (b *builder) ask(record run.Record, e *run.Asked) {
	a := b.Task.Approval(e.Approval)
	row := b.add(record, PhaseApproval, "Waited for a person: "+words(e.Type), e.Summary)
	row.Wait, row.Ended, row.Open = true, a.Closed, a.State == run.Undecided
	if row.Open {
		row.Title = "Waiting for a person: " + words(e.Type)
	}
}

func (b *builder) intend(record run.Record, e *run.Intended) {
	title := value.Capital(string(e.Effect)) + " " + e.Tool
	if b.inFlight[e.Call] != nil {
		title += ", again"
	}
	row := b.add(record, PhaseExecution, title, string(e.Wire))
	row.Open, b.inFlight[e.Call] = true, row
	b.holds(row, b.Task.Call(e.Call))
}

func (b *builder) result(record run.Record, e *run.Resulted) {
	c, row := b.Task.Call(e.Call), b.inFlight[e.Call]
	switch {
	case row != nil && row.Open && e.Status == tool.OK && c.Script == nil:
		b.end(row, record, row.Detail+" → "+b.line(e.Text))
	case row != nil && row.Open:
		b.end(row, record, e.Text)
	case row != nil && c.IsWrite() && e.Status != tool.Refused: // a person's finding is no new fault
		b.holds(b.add(record, PhaseExecution, "Settled "+c.Name, e.Text), c)
		return
	case e.Dry:
		b.holds(b.add(record, PhaseExecution, "Would write "+c.Name, string(c.Args())), c)
		return
	case e.Status == tool.Refused:
		row = b.add(record, PhaseExecution, "Refused "+c.Name, e.Text)
	default:
		row = b.add(record, b.phase(record.Run), "Result of "+c.Name, e.Text)
	}
	b.holds(row, c)
	row.Boundary = e.Boundary
	b.backOff(record, PhaseExecution, e.Again)
}

func (b *builder) gathered(record run.Record, e *run.Gathered) {
	row := b.asking[record.Run]
	if row == nil || event[*run.Gathering](row) == nil {
		row = b.add(record, PhaseContext, "Evidence", "")
		row.records = nil
	}
	b.end(row, record, "Found "+plan.Count(len(e.Passages), "passage")+". "+e.Note)
	if e.Interrupted {
		row.Boundary, row.Detail = fault.Runtime, "Bridle restarted before the search ended."
	}
}

func (b *builder) deliver(i int) {
	d := &b.Deliveries[i]
	title := map[DeliveryState]string{Sending: "Delivering to ", Delivered: "Delivered to ", Undelivered: "Not delivered to ", Skipped: "No longer needed at "}[d.State]
	row := b.add(run.Record{Run: d.Run, At: d.At}, PhaseDelivery, title+d.Destination, d.Event+", "+plan.Count(d.Attempts, "attempt")+". "+d.Problem)
	row.ID, row.Ended, row.Open, row.delivery, row.records = fmt.Sprint("d", i+1), d.Ended, d.State == Sending, d, nil
}
