package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Triage answers the questions that locate a failure, for one root run and its children.
type Triage struct {
	Run     int      `json:"run"`
	Verdict Verdict  `json:"verdict"`
	Answers []Answer `json:"answers"`
}

// An Answer is what the record says to one question.
type Answer struct {
	Question string    `json:"question"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
	More     int       `json:"more,omitzero" doc:"How many findings were left out."`
}

// A Finding is one fact, with the row of the timeline that shows it.
type Finding struct {
	Text string `json:"text"`
	Row  string `json:"row"`
}

const (
	mostFindings = 25
	findingBytes = 4000
)

type triager struct {
	*Timeline
	root *run.Run
	rows []*Row
}

// Triage answers for a root run.
func (t *Timeline) Triage(root *run.Run) Triage {
	g := triager{t, root, t.Of(root)}
	triage := Triage{Run: root.ID, Verdict: t.Verdict(root)}
	triage.Answers = []Answer{g.known(), g.approved(), g.granted(), g.adapters(), g.invoked(), g.skills(), g.ending(), g.processes(), g.boundary(triage.Verdict)}
	for i := range triage.Answers {
		a := &triage.Answers[i]
		a.More = max(0, len(a.Findings)-mostFindings)
		a.Findings = a.Findings[:len(a.Findings)-a.More]
		for j, f := range a.Findings {
			a.Findings[j].Text = value.Cut(t.Mask.Text(f.Text), findingBytes)
		}
	}
	return triage
}

// find makes an answer of what finding says about each row. A row about which it says nothing is left out.
func (g triager) find(question, none, thing string, finding func(*Row) string) Answer {
	a := Answer{Question: question, Summary: none}
	for _, row := range g.rows {
		if text := finding(row); text != "" {
			a.Findings = append(a.Findings, Finding{text, row.ID})
			a.Summary = plan.Count(len(a.Findings), thing) + "."
		}
	}
	return a
}

func (g triager) agent(row *Row) string { return g.Task.Run(row.Run).Agent }

func (g triager) known() Answer {
	return g.find("What capabilities did the agent know of while planning?", "No model was asked.", "agent", func(row *Row) string {
		if row.Request == 0 || row.records != nil {
			return ""
		}
		return strings.Join(append([]string{g.agent(row)}, g.capabilities(g.Task.Run(row.Run))...), "\n")
	})
}

// capabilities lists what a run's agent could plan with, and what its patterns named in vain.
func (t *Trace) capabilities(r *run.Run) []string {
	agent := t.Agent(r)
	var tools, agents []string
	for _, known := range agent.Catalogue {
		tools = append(tools, fmt.Sprintf("%s (%s)", known.Name, known.Effect))
	}
	for _, delegate := range run.Delegates(agent, t.Task.Requester) {
		agents = append(agents, delegate.Name)
	}
	lines := []string{"Tools: " + list(tools) + "."}
	if agents != nil {
		lines = append(lines, "Agents: "+list(agents)+".")
	}
	lines = append(lines, t.skillsKnown(r)...)
	for _, pattern := range agent.Tools {
		if !slices.ContainsFunc(agent.Catalogue, func(known *tool.Tool) bool { return matches(pattern, known.Name) }) {
			lines = append(lines, fmt.Sprintf("%q matched no usable tool at the time.", pattern))
		}
	}
	for _, broken := range t.Pinned[r.Revision].Tools {
		if !broken.Usable() && slices.ContainsFunc(agent.Tools, func(pattern string) bool { return matches(pattern, broken.Name) }) {
			lines = append(lines, fmt.Sprintf("%s was left out: %s.", broken.Name, broken.Problem))
		}
	}
	return lines
}

func (g triager) approved() Answer {
	return g.find("What exactly was approved, and by whom?", "Nobody was asked.", "decision", func(row *Row) string {
		if granted := event[*run.Granted](row); granted != nil && isStanding(granted) {
			return fmt.Sprintf("An admin's standing grant to %s, in revision %d: %s.", g.agent(row), g.Task.Run(row.Run).Revision, list(toolsOf(granted.Plan.Steps)))
		}
		if kept := cmp.Or(event[*run.TurnTaken](row), &run.TurnTaken{}).Kept; kept != nil {
			return "A kept approval of the playbook. " + strings.Join(keptLines(kept), "\n")
		}
		asked := event[*run.Asked](row)
		if asked == nil {
			return ""
		}
		a := g.Task.Approval(asked.Approval)
		head := fmt.Sprintf("%s of %s: %s.", value.Capital(words(a.Type)), a.Run.Agent, decision(a))
		return strings.TrimSpace(head + "\n" + strings.Join(subjectLines(a.Subject), "\n"))
	})
}

func (g triager) granted() Answer {
	return g.find("Which tools became available afterwards?", "None.", "grant", func(row *Row) string {
		if kept := cmp.Or(event[*run.TurnTaken](row), &run.TurnTaken{}).Kept; kept != nil {
			return "To " + g.agent(row) + ": " + list(toolsOf(kept.Plan.Steps)) + "."
		} else if event[*run.Granted](row) == nil {
			return ""
		}
		return "To " + g.agent(row) + ": " + row.Detail + "."
	})
}

func (g triager) adapters() Answer {
	seen := map[string]bool{}
	return g.find("Which adapter processed each tool?", "No call reached an adapter.", "tool", func(row *Row) string {
		if row.Intent() == nil && (row.call == nil || row.Boundary != fault.Adapter) || seen[row.call.Name] {
			return ""
		}
		seen[row.call.Name] = true
		return row.call.Name + ". " + g.adapter(row.call.Run, row.call.Name)
	})
}

func (g triager) invoked() Answer {
	var writes, others []Finding
	for _, row := range g.rows {
		intent := row.Intent()
		if intent == nil {
			continue
		}
		status := "no result yet"
		if result := event[*run.Resulted](row); result != nil {
			status = words(result.Status)
		}
		finding := Finding{fmt.Sprintf("%s %s %s: %s.", value.Capital(string(intent.Effect)), intent.Source, g.line(string(intent.Wire)), status), row.ID}
		if intent.Effect == tool.Write {
			writes = append(writes, finding)
		} else {
			others = append(others, finding)
		}
	}
	summary := "Nothing."
	if n := len(writes) + len(others); n > 0 {
		summary = plan.Count(n, "attempt") + ", " + plan.Count(len(writes), "write") + " among them."
	}
	return Answer{Question: "What was actually invoked?", Summary: summary, Findings: append(writes, others...)}
}

func (g triager) skills() Answer {
	return g.find("How was each skill resolved?", "No skill was asked for.", "step", func(row *Row) string {
		if loaded := event[*run.SkillLoaded](row); loaded != nil {
			return row.Title + "\n" + strings.Join(members(g.EventJSON(loaded)), "\n")
		} else if row.Boundary == fault.Skill {
			return row.sentence()
		}
		return ""
	})
}

func (g triager) ending() Answer {
	a := g.find("Where did the lifecycle end?", "", "", func(row *Row) string {
		switch {
		case event[*run.Concluded](row) != nil:
			return g.agent(row) + ". " + row.sentence()
		case row.delivery != nil, row.Open && event[*run.Started](row) == nil:
			return row.sentence()
		}
		return ""
	})
	var reached Phase
	for _, row := range g.rows {
		if row.Phase != PhaseConclusion && row.Phase != PhaseDelivery && row.Run != 0 {
			reached = row.Phase
		}
	}
	a.Summary = fmt.Sprintf("It has not ended, and is in the %s phase.", reached)
	if end := g.root.Conclusion; end != nil {
		a.Summary = fmt.Sprintf("It concluded as %s, after the %s phase.", end.Account.Outcome.Words(), reached)
	}
	return a
}

// stopNote begins what the shell adds to the output of a command that it had to stop.
const stopNote = "[Stopped because "

func (g triager) processes() Answer {
	accounted := map[int]bool{}
	for _, row := range g.Rows {
		if ended := event[*run.ProcessEnded](row); ended != nil {
			accounted[ended.Call] = true
		}
	}
	a := g.find("Was an external process still running?", "No. Every call that was sent came to a known end.", "", func(row *Row) string {
		intent, result := row.Intent(), event[*run.Resulted](row)
		switch ended := event[*run.ProcessEnded](row); {
		case ended != nil && ended.Stopped != "":
			return row.sentence()
		case intent == nil:
			return ""
		case result == nil:
			return intent.Source + " is running now."
		case result.Boundary == fault.Process && strings.Contains(g.Task.TextOf(result), stopNote):
			text := g.Task.TextOf(result)
			return intent.Source + " had not ended. " + strings.TrimSuffix(text[strings.LastIndex(text, stopNote)+1:], "]")
		case intent.Source == tool.Builtin+"/shell_start" && result.Status == tool.OK && !accounted[intent.Call]:
			return "The background command " + g.line(string(intent.Wire)) + " has no recorded end. It is running now, or it died with its node."
		case result.Status != tool.Unknown:
			return ""
		case strings.HasPrefix(intent.Source, tool.Builtin+"/"):
			return intent.Source + " " + g.line(string(intent.Wire)) + " was still running when Bridle cut it off. " + row.Detail
		}
		return intent.Source + " gave no answer, so its server may have gone on with it. " + row.Detail
	})
	if a.Findings != nil {
		a.Summary = "Yes, or it may have been."
	}
	return a
}

func (g triager) boundary(v Verdict) Answer {
	_, standing := g.faults(g.root)
	a := g.find("At which boundary did it fail?", "", "", func(row *Row) string {
		if row.Boundary == "" {
			return ""
		}
		state := ", overcome"
		if slices.Contains(standing, row) {
			state = ""
		}
		return fmt.Sprintf("%s%s. %s. %s", value.Capital(BoundaryWords(row.Boundary)), state, row.Title, row.Detail)
	})
	if a.Summary = "At none. " + v.Text; v.Boundary != "" {
		a.Summary = "At the " + BoundaryWords(v.Boundary) + " boundary."
	}
	return a
}
