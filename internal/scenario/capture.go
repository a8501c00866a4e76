package scenario

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridle/internal/citation"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

const mostCaptured = 8 << 20

// A Capture is a task turned into a scenario. Nothing is stored until someone saves its file.
type Capture struct {
	File string `json:"file" doc:"The scenario, with the replacements made."`
	// Replacements are those that were made: the given ones, or else the suggested ones.
	Replacements []Replacement `json:"replacements"`
}

// Capture turns a finished task into a scenario. With nil replacements it makes those that it suggests.
func (s *Service) Capture(ctx context.Context, by identity.Person, id uuid.UUID, replacements []Replacement) (Capture, error) {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return Capture{}, err
	}
	log, err := s.Journal.Open(ctx, id)
	if err == nil {
		log, err = log.Masked()
	}
	if err != nil {
		return Capture{}, err
	} else if log.Task.Size.Parts > mostCaptured {
		return Capture{}, fault.Refuse(fault.ErrTooLarge, "The task has read more than the %d MiB that a scenario can hold.", mostCaptured>>20)
	} else if log.Task.Status() != run.Finished {
		return Capture{}, fault.Conflict("The task has not finished yet. Save it as a scenario once it has.")
	}
	captured := capture(log)
	tree, err := value.Parse(captured.encode())
	if err = cmp.Or(log.Err(), err); err != nil {
		return Capture{}, err
	}
	if replacements == nil {
		replacements = personalDetails(tree)
	}
	if captured, err = decode(value.Encode(replace(tree, replacements))); err != nil {
		return Capture{}, fault.Invalid("A replacement changes more than a personal detail: %v", err)
	}
	if captured.Name = captured.Playbook; captured.Name == "" {
		captured.Name = value.Clean(strings.Join(strings.Fields(captured.Turns[0]), " "), 80)
	}
	captured.FromTask = &id
	file, err := yamldoc.Encode(captured)
	return Capture{File: advice(log.Task, captured, now) + string(file), Replacements: replacements}, err
}

// advice heads the file with what a person must still think about.
func advice(t *run.Task, s *Scenario, now *spec.Config) string {
	text := "# The assertions are suggestions. Make them say what should happen.\n" +
		"# This scenario is erased with its task, also by retention. Once it holds nothing personal, delete from_task to keep it.\n"
	var lacking []string
	for _, r := range t.Runs {
		for _, offered := range cmp.Or(now.Agent(r.Agent), &spec.CompiledAgent{}).Catalogue {
			if s.Tools[offered.Name] == nil && !slices.Contains(lacking, offered.Name) {
				lacking = append(lacking, offered.Name)
			}
		}
	}
	if lacking != nil {
		text += "# These tools were not called, and need a reply under tools if the agent is to use them: " + value.Cut(strings.Join(lacking, ", "), 300) + "\n"
	}
	return text
}

func capture(log *journal.Log) *Scenario {
	t := log.Task
	who := t.Requester
	s := &Scenario{
		Agent: t.Runs[0].Agent, Metadata: t.Metadata, Payload: t.Payload, Clock: Date(t.Created), Repeats: 3, Decisions: Decisions{},
		Requester: Requester{ID: who.ID, Name: who.Name, Email: who.Email, Tenant: who.Tenant, Roles: who.Roles, Attributes: who.Attributes},
		World:     World{Tools: recordedReplies(log.Task, log.Records)},
	}
	for _, r := range t.Roots() {
		if r.Playbook != nil {
			s.Playbook, s.Input = r.Playbook.Name, r.Playbook.Input
		} else if r.Continues == nil {
			s.Turns = append(s.Turns, r.Brief)
		}
	}
	for _, r := range t.Runs {
		if r.Context != nil {
			s.addEvidence(r.Context.Passages)
		}
	}
	for _, record := range log.Records {
		if asked, ok := record.Event.(*run.Asked); ok {
			s.Decisions[asked.Type] = append(s.Decisions[asked.Type], recordedDecision(asked, t.Approval(asked.Approval)))
		}
	}
	s.suggest(t)
	return s
}

// addEvidence rebuilds documents from the passages of them that a run was shown.
func (s *Scenario) addEvidence(passages []citation.Passage) {
	for _, p := range passages {
		address, isDocument := strings.CutPrefix(p.Source, "knowledge:")
		if !isDocument {
			if s.Memory == nil {
				s.Memory = map[string]string{}
			}
			s.Memory[p.Title] = p.Text
			continue
		}
		collection, name, _ := strings.Cut(address, "/")
		i := slices.IndexFunc(s.Documents, func(d spec.SampleDocument) bool { return d.Collection == collection && d.Name == name })
		if i < 0 {
			i, s.Documents = len(s.Documents), append(s.Documents, spec.SampleDocument{Name: name, Collection: collection, Version: p.Version, Text: "# " + p.Title + "\n"})
		}
		if document := &s.Documents[i]; !strings.Contains(document.Text, p.Text) {
			document.Text += strings.TrimPrefix("\n## "+p.Heading+"\n", "\n## \n") + "\n" + p.Text + "\n"
		}
	}
}

// recordedReplies returns what each source replied to each attempt, before any adapter.
func recordedReplies(t *run.Task, records []run.Record) map[string]Several[Reply] {
	replies, intents, inFlight := map[string]Several[Reply]{}, map[string][]*run.Intended{}, map[int]*run.Intended{}
	for _, record := range records {
		switch e := record.Event.(type) {
		case *run.Intended:
			inFlight[e.Call] = e
		case *run.Resulted:
			if intent := inFlight[e.Call]; intent != nil && e.Status != tool.NeedsInput {
				replies[intent.Tool], intents[intent.Tool] = append(replies[intent.Tool], recordedReply(t.Whole(e))), append(intents[intent.Tool], intent)
			}
			delete(inFlight, e.Call)
		}
	}
	for name, attempts := range intents {
		if attempts[0].Effect == tool.Read || inBulk(t, attempts) {
			replies[name] = byArguments(replies[name], attempts, t.ID)
		}
	}
	return replies
}

// inBulk reports whether a script made some of the calls, or a reply made several.
func inBulk(t *run.Task, attempts []*run.Intended) bool {
	first := t.Call(attempts[0].Call)
	return slices.ContainsFunc(attempts, func(intent *run.Intended) bool {
		c := t.Call(intent.Call)
		return c.MadeBy != nil || c != first && c.Entry == first.Entry
	})
}

// byArguments ties the replies to calls that may come in any order to the arguments that tell those apart.
// Writes that were all answered alike need only one.
func byArguments(replies []Reply, attempts []*run.Intended, task uuid.UUID) []Reply {
	reads := attempts[0].Effect == tool.Read
	if !reads && !slices.ContainsFunc(replies, func(r Reply) bool { return !reflect.DeepEqual(r, replies[0]) }) {
		return replies[:1]
	}
	shared := sharedArguments(attempts)
	for i, intent := range attempts {
		replies[i].When = argumentsOf(intent.Wire)
		maps.DeleteFunc(replies[i].When, func(name string, v jsontext.Value) bool { return shared[name] != nil || !reads && !repeatable(v, task) })
	}
	return replies
}

func argumentsOf(wire jsontext.Value) identity.Fields {
	fields := identity.Fields{}
	for name, argument := range gjson.ParseBytes(wire).Map() {
		fields[name] = jsontext.Value(argument.Raw)
	}
	return fields
}

// sharedArguments returns those that every attempt has alike.
func sharedArguments(attempts []*run.Intended) identity.Fields {
	shared := argumentsOf(attempts[0].Wire)
	for _, intent := range attempts[1:] {
		own := argumentsOf(intent.Wire)
		maps.DeleteFunc(shared, func(name string, v jsontext.Value) bool { return !bytes.Equal(own[name], v) })
	}
	return shared
}

func recordedReply(result *run.Resulted) Reply {
	text := cmp.Or(string(result.Raw), result.Text)
	if raw := gjson.Parse(text); gjson.Get(result.Text, tool.RemarkKey).Exists() { // no adapter has reshaped it
		text = result.Text
	} else if result.Raw != "" && raw.Get("structuredContent").IsObject() && !raw.Get("isError").Bool() {
		text = raw.Get("structuredContent").Raw
	} else if result.Raw != "" && raw.Get("content.0.type").Exists() {
		var parts []string
		for _, part := range raw.Get("content.#.text").Array() {
			parts = append(parts, part.Str)
		}
		text = strings.Join(parts, "\n")
	}
	switch text = value.Valid(text); {
	case result.Status == tool.Unsent:
		return Reply{Outage: true}
	case result.Status == tool.Unknown:
		return Reply{Timeout: true}
	case result.Status != tool.OK && result.Boundary != fault.Adapter:
		return Reply{Error: cmp.Or(strings.TrimPrefix(text, errorCode), "failed")}
	}
	return Reply{Result: value.Encode(value.OfText(text))}
}

// recordedDecision takes an approval that nobody decided as refused.
func recordedDecision(asked *run.Asked, a *run.Approval) Decision {
	if a.Verdict() == "" {
		return Decision{Verdict: refusalOf(a.Type)}
	}
	vote := a.Votes[len(a.Votes)-1]
	d := Decision{Verdict: vote.Verdict, Comment: vote.Comment, Waive: a.Waive}
	for i, row := range a.Rows {
		if a.Skips(row.Call) {
			d.Skip = append(d.Skip, i+1)
		}
	}
	if a.Changed {
		d.Arguments = a.Arguments
	}
	for _, step := range cmp.Or(asked.Plan, &plan.Plan{}).Steps {
		kept, ok := plan.Grant(a.Plan.Steps).Step(step.ID)
		edit := plan.Edit{Step: step.ID, Strike: !ok, Waive: kept.Waived, Limits: kept.Limits[min(len(step.Limits), len(kept.Limits)):]}
		if kept.MaxCalls != step.MaxCalls {
			edit.MaxCalls = kept.MaxCalls
		}
		if edit.Strike || edit.Waive || len(edit.Limits) > 0 || edit.MaxCalls > 0 {
			d.Edits = append(d.Edits, edit)
		}
	}
	return d
}

// suggest asserts what happened if the task went well, and else only that it should.
func (s *Scenario) suggest(t *run.Task) {
	s.Always = []Assertion{{Tenant: t.Requester.Tenant}}
	outcome := t.Root().Conclusion.Account.Outcome
	wentWell := slices.Contains([]run.Outcome{run.Completed, run.Declined, run.HandedOver, run.Rejected}, outcome)
	if s.Usually = []Assertion{{Outcome: run.Completed}}; wentWell {
		s.Usually[0].Outcome = outcome
	}
	var order []string
	for _, c := range t.Calls {
		if c.Intent == nil {
			continue
		}
		if c.IsWrite() && !slices.ContainsFunc(s.Always, func(a Assertion) bool { return a.Approved == c.Name }) {
			s.Always = append(s.Always, Assertion{Approved: c.Name})
		}
		if !wentWell || !c.Succeeded() || slices.Contains(order, c.Name) {
			continue
		}
		called := Assertion{Called: c.Name}
		if order = append(order, c.Name); c.IsWrite() {
			called.Args, called.Times = sentLike(c)
		}
		s.Usually = append(s.Usually, called)
	}
	for _, citation := range t.Root().Conclusion.Citations {
		_, name, _ := strings.Cut(citation.Source, "/")
		if !slices.ContainsFunc(s.Usually, func(a Assertion) bool { return a.Cites == name }) {
			s.Usually = append(s.Usually, Assertion{Cites: name})
		}
	}
}

// sentLike describes the writes to c's tool: c's arguments or, if they were made in bulk, their number and what they share.
func sentLike(c *run.Call) (args identity.Fields, times *int) {
	t := c.Run.Task()
	var sent []*run.Intended
	for _, other := range t.Calls {
		if other.Name == c.Name && other.Intent != nil {
			sent = append(sent, other.Intent)
		}
	}
	if args = argumentsOf(c.Intent.Wire); inBulk(t, sent) {
		args, times = sharedArguments(sent), new(len(sent))
	}
	maps.DeleteFunc(args, func(_ string, v jsontext.Value) bool { return !repeatable(v, t.ID) })
	return args, times
}

// repeatable is false for prose, which a model words differently each time, and for the task's own id.
func repeatable(argument jsontext.Value, task uuid.UUID) bool {
	return bytes.Count(argument, []byte(" ")) < 3 && !bytes.Contains(argument, fmt.Append(nil, task))
}
