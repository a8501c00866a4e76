package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Section is one part of what is known about a row.
type Section struct {
	Title, Text string
	// Verbatim marks text that came from outside or went there, as opposed to Bridle's words about it.
	Verbatim bool
	// Folded marks what few readers need.
	Folded bool
}

type sections []Section

func (s *sections) say(title string, lines ...string) {
	if text := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"); text != "" {
		*s = append(*s, Section{Title: title, Text: text})
	}
}

func (s *sections) quote(title, text string) {
	if text != "" {
		*s = append(*s, Section{Title: title, Text: text, Verbatim: true})
	}
}

// Inspect returns all that is known about a row, whole.
func (t *Timeline) Inspect(row *Row) []Section {
	var s sections
	s.say("What broke the cache", row.CacheBreak)
	switch {
	case row.call != nil && row.call.Script != nil:
		t.inspectScript(&s, row.call)
	case row.call != nil:
		t.inspectCall(&s, row)
	case row.Request != 0 && row.records == nil:
		r := t.Task.Run(row.Run)
		s.say("The agent knew of", t.capabilities(r)...)
	case row.delivery != nil:
		s.say("Delivery", fmt.Sprintf("%s is %s after %s.", row.delivery.Event, row.delivery.State, plan.Count(row.delivery.Attempts, "attempt")))
		s.quote("Last problem", row.delivery.Problem)
	default:
		for _, record := range row.records {
			t.inspectEvent(&s, record)
		}
	}
	if err := t.Err(); err != nil {
		s = nil
		s.say("This cannot be shown now", err.Error())
	} else if len(s) == 0 {
		s.say("What happened", row.Detail)
	}
	for i := range s {
		s[i].Text = t.Mask.Text(s[i].Text)
	}
	for _, record := range row.records {
		s = append(s, Section{Title: fmt.Sprintf("Event %d, %s", record.Seq, run.KindOf(record.Event)), Text: string(t.EventJSON(record.Event)), Verbatim: true, Folded: true})
	}
	return s
}

func (t *Timeline) inspectEvent(s *sections, record run.Record) {
	switch e := record.Event.(type) {
	case *run.Submitted:
		s.submission(e)
	case *run.Started:
		s.quote("Brief", e.Brief)
		s.quote("Input", string(cmp.Or(e.Playbook, &run.Playbook{}).Input))
		s.say("Run", fmt.Sprintf("Run %d, under revision %d of the configuration.", record.Run, e.Revision), "Used: "+t.Task.Run(record.Run).Spent.String()+".")
	case *run.TextAdded:
		s.quote("Text", e.Text)
	case *run.Attached:
		for _, file := range e.Files {
			s.quote(t.line(file.Path), file.Text)
			s.say("About "+t.line(file.Path), file.Note)
		}
	case *run.Replied:
		s.quote("Reasoning", e.Reasoning)
		s.quote("Reply", e.Text)
		for _, call := range e.Calls {
			s.quote("Calls "+t.line(call.Name), cmp.Or(string(call.Arguments), "(no arguments)"))
		}
		s.say("Tokens", tokenWords(e.Usage))
	case *run.Failed:
		if s.quote("Why there was no reply", e.Cause); e.Usage.Tokens() > 0 {
			s.say("Tokens", tokenWords(e.Usage))
		}
	case *run.ReplyRefused:
		s.quote("What the model was told", e.Reason)
	case *run.Asked:
		s.approval(e, t.Task.Approval(e.Approval))
	case *run.Decided:
		s.say("What was decided on", subjectLines(t.Task.Approval(e.Approval).Subject)...)
		s.quote("Comment", e.Comment)
	case *run.Granted:
		s.say("Steps", stepLines(e.Plan.Steps)...)
		for _, name := range toolsOf(e.Plan.Steps) {
			s.say(name, t.adapter(t.Task.Run(record.Run), name))
		}
	case *run.TurnTaken:
		s.say("The kept approval", keptLines(e.Kept)...)
	case *run.Gathered:
		t.inspectContext(s, e)
	case *run.SkillLoaded:
		s.say("How it was resolved", members(t.EventJSON(e))...)
	case *run.Compacted:
		s.quote("The summary that stands for the earlier turns", e.Summary)
	case *run.Stopped:
		s.quote("Reason", run.Naming(e.By, e.Reason))
	case *run.Concluded:
		s.quote("The model's last word", e.Text)
		s.quote("Output", string(e.Output))
		for _, citation := range e.Citations {
			s.say("Citation", citation.String())
		}
		s.say("Bridle's account", e.Account.Named().String())
	}
}

func (s *sections) submission(e *run.Submitted) {
	s.say("Requester", e.Requester.Ref().Name, "Tenant: "+e.Requester.Tenant, "Roles: "+list(e.Requester.Roles))
	if len(e.Metadata) > 0 {
		s.quote("Metadata", string(encode(e.Metadata)))
	}
	if e.Payload != nil {
		s.quote("Sent by the trigger", string(encode(e.Payload)))
	}
}

func (s *sections) approval(e *run.Asked, a *run.Approval) {
	s.say("What was asked", subjectLines(e.Subject)...)
	var rules []string
	for _, rule := range e.Rules {
		rules = append(rules, rule.String())
	}
	s.say("Who must agree", value.Capital(strings.Join(rules, ", and "))+".")
	s.say("Outcome", value.Capital(decision(a))+".", "Digest "+a.Digest)
}

func (t *Timeline) inspectContext(s *sections, e *run.Gathered) {
	for _, p := range e.Passages {
		s.quote(t.line(fmt.Sprintf("%s (%s), version %s, of %s", p.Title, p.Source, p.Version, p.Updated.Format(time.DateOnly))), p.Text)
	}
	for _, piece := range e.LeftOut {
		s.say("Left out", piece.Source+": "+piece.Reason)
	}
	s.say("Note", e.Note)
}

// inspectCall follows one attempt across each boundary, out and back.
func (t *Timeline) inspectCall(s *sections, row *Row) {
	c, intent, result := row.call, row.Intent(), event[*run.Resulted](row)
	if c.MadeBy != nil {
		s.quote("The script's arguments", string(c.Arguments))
	} else {
		s.quote("The model's arguments", string(c.Arguments))
	}
	if c.Confirmed != nil && c.Confirmed.Edited != nil {
		s.quote("The approver's arguments", string(c.Confirmed.Edited))
	}
	if intent != nil {
		s.say("The grant's decision", t.allowance(c, intent)...)
		s.say("Adapter", t.adapter(c.Run, intent.Tool))
		s.quote("Wire arguments", string(intent.Wire))
		s.say("Idempotency key", intent.Key)
	} else if result.Dry {
		s.say("Decision", "This is a dry run, so nothing was sent.")
	} else if result.Status == tool.Refused {
		s.say("Decision", "Refused at the "+BoundaryWords(result.Boundary)+" boundary. Nothing was sent.")
		if step, ok := c.Run.Grant.Step(result.Step); ok {
			s.say("The step that refused it", stepLines([]plan.Step{step})...)
		}
	}
	if result == nil {
		s.say("Result", "None yet. Its deadline is "+intent.Deadline.Format(time.DateTime)+" UTC.")
		return
	}
	whole := t.Task.Whole(result)
	if intent != nil && (whole.Raw != "" || result.Status == tool.OK) {
		s.quote("Raw result", cmp.Or(string(whole.Raw), whole.Text))
	}
	if shown, ok := t.shown(c); ok && result == c.Result {
		s.quote("What the model was shown", shown)
	} else {
		s.quote("How it ended ("+words(result.Status)+")", cmp.Or(whole.Text, "(no output)"))
	}
}

func (t *Trace) allowance(c *run.Call, intent *run.Intended) []string {
	step, ok := c.Run.Grant.Step(intent.Step)
	if c.Job != "" {
		return []string{"Bridle made this call itself, to carry out the approved plan."}
	}
	lines := []string{"Allowed by " + stepLines([]plan.Step{step})[0]}
	if !ok {
		lines[0] = "It was outside the grant, so a person was shown this very call."
	} else if step.Standing {
		lines[0] = "Allowed by the agent's standing grant."
	}
	if ok && !step.Standing && c.Run.Kept != nil {
		lines = append(lines, "The plan had been approved in advance. "+keptWords(c.Run.Kept))
	}
	for _, a := range t.approvals(c) {
		lines = append(lines, "The "+words(a.Type)+" was "+decision(a)+".")
	}
	// No intent can be committed otherwise.
	return append(lines, "Permission check: at this call the requester's account was active, and held every role that the tool and the agent need.")
}

// approvals returns the decisions that let a call out: on the plan that has its step, and on the call itself.
func (t *Trace) approvals(c *run.Call) []*run.Approval {
	return slices.DeleteFunc(slices.Clone(t.Task.Approvals), func(a *run.Approval) bool { return !a.Covers(c) })
}

// contractMembers are the members of a tool's configuration that do not change what passes through it.
var contractMembers = []string{"source", "name", "description", "effect", "outbound", "timeout", "idempotent", "roles", "approval"}

// adapter words how a tool was resolved, under the configuration that the run pinned.
func (t *Trace) adapter(r *run.Run, name string) string {
	config := t.Pinned[r.Revision]
	resolved := config.Tool(name)
	if resolved == nil {
		return "None: the call is Bridle's own."
	}
	var parts []string
	i := slices.IndexFunc(config.Document.Tools, func(shape spec.Tool) bool {
		return shape.Source == resolved.SourceName() && cmp.Or(shape.Name, name) == name
	})
	if i >= 0 {
		for key, member := range gjson.ParseBytes(encode(config.Document.Tools[i])).ForEach {
			if !slices.Contains(contractMembers, key.Str) {
				parts = append(parts, key.Str+": "+member.String())
			}
		}
	}
	if parts == nil {
		return fmt.Sprintf("Passed unchanged to %s (revision %d).", resolved.SourceName(), r.Revision)
	}
	return fmt.Sprintf("Adapted for %s (revision %d), with %s", resolved.SourceName(), r.Revision, strings.Join(parts, "; "))
}

// decision words how an approval ended, and by whose hand.
func decision(a *run.Approval) string {
	var names []string
	for _, vote := range a.Votes {
		names = append(names, vote.By.Name)
	}
	switch a.State {
	case run.Undecided:
		return "still open"
	case run.Lapsed, run.Withdrawn:
		return string(a.State)
	case run.Refused, run.Revised:
		names = names[len(names)-1:]
	case run.Accepted:
		if a.Type == run.KindQuestion || a.Type == run.KindUnknown {
			return "answered by " + list(names)
		}
	}
	return string(a.State) + " by " + list(names)
}

func subjectLines(s run.Subject) []string {
	if s.Rows != nil {
		var lines []string
		for _, row := range s.Rows {
			lines = append(lines, row.Tool+" "+string(row.Wire)+map[bool]string{true: " (left out)"}[s.Skips(row.Call)])
		}
		return lines
	} else if s.Plan == nil {
		return []string{strings.TrimSpace(s.Tool + " " + string(s.Wire)), s.Text}
	}
	lines := append([]string{s.Plan.Summary}, stepLines(s.Plan.Steps)...)
	for _, file := range s.Plan.Files {
		lines = append(lines, "file "+file.Path+": "+file.Purpose)
	}
	return lines
}

func stepLines(steps []plan.Step) (lines []string) {
	for _, step := range steps {
		lines = append(lines, fmt.Sprintf("step %q: %s %s, %s.", step.Intent, step.Effect, step.Tool, terms(step)))
	}
	return lines
}

// terms words what a step permits.
func terms(step plan.Step) string {
	parts := []string{"any number of calls"}
	if step.MaxCalls > 0 {
		parts[0] = "at most " + plan.Count(step.MaxCalls, "call")
	}
	for _, limit := range step.Limits {
		parts = append(parts, limit.String())
	}
	if step.Required {
		parts = append(parts, "required")
	}
	if step.Waived {
		parts = append(parts, "with no further question")
	}
	return strings.Join(parts, "; ")
}

func tokenWords(u run.Usage) string {
	if u.CacheWritten > 0 {
		return fmt.Sprintf("%d in, of which %d cached and %d written to the cache; %d out.", u.Input, u.Cached, u.CacheWritten, u.Output)
	}
	return fmt.Sprintf("%d in, of which %d cached; %d out.", u.Input, u.Cached, u.Output)
}
