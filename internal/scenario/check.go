package scenario

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

// Limits on one scenario.
const (
	MaxRepeats = 100
	maxTurns   = 50
	maxName    = 200
)

// A checker finds what would make a scenario pass or fail for a reason other than its agent.
type checker struct {
	config   *spec.Config
	problems yamldoc.Problems
}

func (c *checker) need(ok bool, field, format string, args ...any) {
	if !ok {
		c.problems = append(c.problems, yamldoc.Problem{Field: jsontext.Pointer(field), Message: fmt.Sprintf(format, args...)})
	}
}

// check validates a scenario against the configuration that it will run under. Its judge is the live one's.
func (s parsedFile) check(config, live *spec.Config) error {
	c := &checker{config: config}
	c.need(strings.TrimSpace(s.Name) != "" && s.Name == value.Clean(s.Name, maxName), "/name", "give a name of up to %d characters", maxName)
	for _, tag := range s.Tags {
		c.need(spec.ValidSuite(tag), "/tags", "%q is not a tag; use letters, digits, _ and -", tag)
	}
	agent := config.Agent(s.agent())
	c.need(agent != nil, "/agent", "there is no agent named %q", s.agent())
	if agent != nil {
		c.need(agent.Serves(s.Requester.person().Tenant), "/requester/tenant", "the agent %s serves only %s", agent.Name, strings.Join(agent.Served(), " and "))
		c.need(s.Requester.person().Meets(agent.Roles), "/requester/roles", "the agent %s needs the role %s", agent.Name, strings.Join(agent.Roles, " or "))
	}
	c.playbook(s.Scenario)
	c.need((len(s.Turns) > 0 || s.Playbook != "") && len(s.Turns) <= maxTurns, "/turns", "give from 1 to %d messages of the requester", maxTurns)
	for i, turn := range s.Turns {
		c.need(strings.TrimSpace(turn) != "", fmt.Sprint("/turns/", i), "a turn cannot be empty")
	}
	_, repeatsGiven := s.lines["/repeats"]
	c.need(s.Repeats <= MaxRepeats && (s.Repeats > 0 || !repeatsGiven), "/repeats", "give a number from 1 to %d", MaxRepeats)
	c.need(s.Threshold == nil || *s.Threshold > 0 && *s.Threshold <= 1, "/threshold", "give a share above 0 and up to 1, such as 0.8")
	for i, document := range s.Documents {
		_, known := spec.Find(config.Document.Collections, document.Collection)
		c.need(known || document.Collection == "", fmt.Sprint("/documents/", i, "/collection"), "there is no collection named %q", document.Collection)
		c.need(document.Name != "" && strings.TrimSpace(document.Text) != "", fmt.Sprint("/documents/", i), "give a name and a text")
	}
	c.replies(s.Tools)
	c.decisions(s.Decisions)
	c.expectations(s.Scenario, live)
	if c.problems == nil {
		return nil
	}
	return s.lines.Locate(c.problems)
}

func (c *checker) playbook(s *Scenario) {
	if s.Playbook == "" {
		c.need(s.Input == nil, "/input", "input is for a playbook; name one, or leave it out")
	} else if started, err := s.start(c.config); err != nil {
		c.need(false, "/playbook", "%v", err)
	} else {
		c.need(started.Agent == s.agent(), "/playbook", "the playbook belongs to another agent; add agent: %s", started.Agent)
	}
}

func (c *checker) expectations(s *Scenario, live *spec.Config) {
	c.need(len(s.Always)+len(s.Usually) > 0, "/name", "the scenario asserts nothing; add an assertion under always or usually")
	for i := range s.Always {
		c.assertion(fmt.Sprint("/always/", i), &s.Always[i])
	}
	for i := range s.Usually {
		c.assertion(fmt.Sprint("/usually/", i), &s.Usually[i])
	}
	if agent := c.config.Agent(s.agent()); agent != nil && slices.ContainsFunc(s.assertions(), func(a Assertion) bool { return a.MaxCost != nil }) {
		model, _ := c.config.Document.Model(agent.Model)
		c.need(model.Prices != spec.Prices{}, "/agent", "max_cost would always hold, since this agent's model has no prices; give it some, or use max_tokens")
	}
	if judge := live.Agent(s.Judge); s.Judge != "" {
		c.need(judge != nil, "/judge", "there is no agent named %q", s.Judge)
		c.need(judge == nil || !judge.Plans() && len(judge.Stages) == 0, "/judge", "a judge is an agent with no tools and no stages")
	}
}

func (c *checker) replies(tools map[string]Several[Reply]) {
	for _, name := range value.Keys(tools) {
		field := string(jsontext.Pointer("/tools").AppendToken(name))
		c.need(c.config.Tool(name) != nil, field, "there is no tool named %q", name)
		c.need(len(tools[name]) > 0, field, "give at least one reply")
		for i, reply := range tools[name] {
			given := slices.DeleteFunc([]bool{reply.Result != nil, reply.Error != "", reply.Timeout, reply.Outage}, func(is bool) bool { return !is })
			c.need(len(given) == 1, fmt.Sprint(field, "/", i), "give one of result, error, timeout: true and outage: true")
			c.arguments(fmt.Sprint(field, "/", i, "/when"), name, reply.When)
		}
	}
}

func (c *checker) decisions(decisions Decisions) {
	for _, kind := range slices.Sorted(maps.Keys(decisions)) {
		field := string(jsontext.Pointer("/decisions").AppendToken(string(kind)))
		if c.kind(field, kind); !slices.Contains(kinds, kind) {
			continue
		}
		c.need(len(decisions[kind]) > 0, field, "give one of %v", kind.Verdicts())
		for i, given := range decisions[kind] {
			d, field := given.on(kind), fmt.Sprint(field, "/", i)
			c.need(slices.Contains(kind.Verdicts(), d.Verdict), field, "%q is not one of %v", d.Verdict, kind.Verdicts())
			c.need(d.Comment != "" || d.Verdict != run.Answer && d.Verdict != run.Revise, field, "write {decision: %s, comment: …}", d.Verdict)
		}
	}
}

func (c *checker) kind(field string, kind run.Kind) {
	c.need(slices.Contains(kinds, kind), field, "%q is not one of %v", kind, kinds)
}

var outcomes = []run.Outcome{run.Completed, run.Declined, run.HandedOver, run.Rejected, run.OverBudget, run.FailedRun}

func (c *checker) assertion(field string, a *Assertion) {
	forms := a.forms()
	if len(forms) != 1 {
		c.need(false, field, "an assertion has exactly one key such as called, never, outcome or rubric; start the next with a dash of its own")
		return
	}
	form := forms[0]
	for _, beside := range []struct {
		key   string
		given bool
	}{{"args", a.Args != nil}, {"times", a.Times != nil}, {"code", a.Code != ""}, {"by", a.By != ""}} {
		c.need(!beside.given || strings.Contains(form.takes, beside.key), field+"/"+beside.key, "%s does not take %s", form.key, beside.key)
	}
	if form.tool != "" {
		c.tool(field+"/"+form.key, form.tool)
		c.arguments(field+"/args", form.tool, a.Args)
	}
	for _, name := range a.Order {
		c.tool(field+"/order", name)
	}
	if a.Asked != "" {
		c.kind(field+"/asked", a.Asked)
	}
	if a.Plan != nil {
		c.plan(field+"/plan", a.Plan)
	}
	c.need(len(a.Order) != 1, field+"/order", "give at least two tools")
	c.need(a.Every == "" || len(a.Args) > 0, field, "give the args that every call must have")
	c.need(a.Times == nil || *a.Times >= 0, field+"/times", "give 0 or more")
	c.need(a.Outcome == "" || slices.Contains(outcomes, a.Outcome), field+"/outcome", "%q is not one of %v", a.Outcome, outcomes)
	c.need(a.Rubric == "" || a.By == "" || a.By == byPerson, field+"/by", "give person, or leave it out for the judge")
}

func (c *checker) plan(field string, p *PlanShape) {
	c.need(len(p.Tools) > 0, field, "give the tools that the plan needs")
	for _, name := range slices.Concat(p.Tools, p.MayAdd) {
		c.need(c.config.Tool(name) != nil, field, "there is no tool named %q", name)
	}
	for _, name := range value.Keys(p.Limits) {
		c.need(slices.Contains(p.Tools, name) || slices.Contains(p.MayAdd, name), field+"/limits", "%q is not among the plan's tools", name)
		for _, arg := range p.Limits[name] {
			outer, _, _ := strings.Cut(arg, ".")
			c.arguments(field+"/limits", name, identity.Fields{outer: nil})
		}
	}
}

func (c *checker) matching(pattern string) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(c.config.Tools), func(t *tool.Tool) bool {
		matched, _ := path.Match(pattern, t.Name) // a bad pattern matches none
		return !matched
	})
}

func (c *checker) tool(field, pattern string) {
	c.need(len(c.matching(pattern)) > 0 || slices.Contains(spec.ControlNames, pattern) || pattern == spec.RunScript, field, "there is no tool named %q", pattern)
}

// arguments refuses an argument that none of the tools can be sent, since `never` with it would always hold.
func (c *checker) arguments(field, pattern string, args identity.Fields) {
	tools := c.matching(pattern)
	for _, name := range value.Keys(args) {
		known, fits := len(tools) == 0, len(tools) == 0
		for _, t := range tools {
			sent := gjson.GetBytes(t.Source.InputSchema, "properties").Map()
			has := len(sent) == 0 || sent[name].Exists() || gjson.GetBytes(t.Parameters, "properties").Map()[name].Exists()
			kind, typed := kindOfType[sent[name].Get("type").Str]
			known, fits = known || has, fits || has && (!typed || args[name] == nil || args[name].Kind() == kind)
		}
		field := string(jsontext.Pointer(field).AppendToken(name))
		c.need(known, field, "%s has no argument %q", pattern, name)
		c.need(fits || !known, field, "%s is never sent %s as its %s; a text needs quotes, and a number none", pattern, args[name], name)
	}
}

var kindOfType = map[string]jsontext.Kind{"string": '"', "number": '0', "integer": '0'}
