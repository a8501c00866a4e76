package spec

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/plan"
	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// RunScript is the tool by which a model runs a script. An agent has it only if its tools name it outright.
const RunScript = "run_script"

// MostScript bounds a script's code, in bytes.
const MostScript = 128 << 10

// A Playbook is a named plan for a routine job.
type Playbook struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Agent is the one whose tools, roles and approval rule apply.
	Agent string `json:"agent"`
	// Input is a JSON Schema of an object.
	Input jsontext.Value `json:"input,omitzero"`
	Steps []PlaybookStep `json:"steps"`
	// Without a Script, the agent's model works under the plan.
	Script string `json:"script,omitempty"`
}

// A PlaybookStep is a step as a model would write it.
type PlaybookStep struct {
	ID       string          `json:"id,omitempty"`
	Intent   string          `json:"intent"`
	Tool     string          `json:"tool"`
	MaxCalls int             `json:"max_calls,omitzero"`
	Required bool            `json:"required,omitzero"`
	Limits   []PlaybookLimit `json:"limits,omitempty"`
}

// A PlaybookLimit is a limit as a model would write it.
type PlaybookLimit struct {
	Arg   string         `json:"arg"`
	Rule  plan.Rule      `json:"rule"`
	Value jsontext.Value `json:"value"`
}

// Key implements item.
func (p *Playbook) Key() string { return p.Name }

func (p *Playbook) links() []link {
	links := []link{one("agent", "agents", &p.Agent), {field: "script", section: "tools", script: &p.Script}}
	for i := range p.Steps {
		links = append(links, one("steps", "tools", &p.Steps[i].Tool))
	}
	return links
}

// InputSchema compiles Input. Without one, any object will do.
func (p *Playbook) InputSchema() (*schema.Schema, error) {
	return compileSchema([]byte(cmp.Or(string(p.Input), `{"type":"object"}`)))
}

// MostInput bounds a playbook's input, in bytes.
const MostInput = 1 << 20

// Accept returns an input with the schema's defaults filled in, or what is wrong with it.
func (p *Playbook) Accept(input jsontext.Value) (jsontext.Value, error) {
	if len(input) > MostInput {
		return nil, fmt.Errorf("it is longer than %d MiB", MostInput>>20)
	} else if len(input) == 0 || input.Kind() == 'n' {
		input = jsontext.Value("{}")
	}
	given, err := value.Parse(input)
	if err != nil {
		return nil, err
	}
	compiled, err := p.InputSchema()
	if err != nil {
		return nil, err
	}
	if members, isObject := given.(value.Object); isObject {
		for name, declared := range value.ObjectOf(value.ObjectOf(value.OfText(string(p.Input)))["properties"]) {
			fallback, has := value.ObjectOf(declared)["default"]
			if _, set := members[name]; has && !set {
				members[name] = fallback
			}
		}
	}
	return value.Encode(given), compiled.Check(given)
}

// Plan returns the playbook's plan as the agent can follow it, or all that is wrong with it.
func (p *Playbook) Plan(agent *CompiledAgent) (plan.Plan, error) {
	written := plan.Plan{Summary: cmp.Or(p.Description, p.Name)}
	for _, s := range p.Steps {
		step := plan.Step{ID: s.ID, Intent: s.Intent, Tool: s.Tool, MaxCalls: s.MaxCalls, Required: s.Required}
		for _, l := range s.Limits {
			step.Limits = append(step.Limits, plan.Limit{Arg: l.Arg, Rule: l.Rule, Value: l.Value})
		}
		written.Steps = append(written.Steps, step)
	}
	return plan.Validate(written, plan.Scope{Tool: agent.Tool, Granted: plan.Grant{plan.InputStep}})
}

func (p *Playbook) check(c checker) {
	c.name(p.Name)
	agent := c.config.Agent(p.Agent)
	c.need(agent != nil && p.Agent != TryAgent, "agent", "there is no agent named %q", p.Agent)
	c.need(len(p.Steps) > 0, "steps", "give at least one step")
	c.need(len(p.Script) <= MostScript, "script", "a script has at most %d KiB", MostScript>>10)
	input, err := p.InputSchema()
	if err != nil {
		c.fail("input", "this is not a valid JSON Schema: %v", err)
	}
	// A server may change its tools at any time, so the steps are checked when they are written, and again at each start.
	if agent == nil || err != nil || !c.applied() {
		return
	}
	for i, s := range p.Steps {
		c.need(matches(agent.Tools, s.Tool) && c.config.mayHaveTool(s.Tool), fmt.Sprint("steps/", i, "/tool"), "the agent %s has no tool named %q", p.Agent, s.Tool)
		for j, l := range s.Limits {
			if step, at := (plan.Limit{Value: l.Value}).Source(); l.Rule == plan.FromStep && step == plan.InputStep.ID {
				_, declared := input.Field(at)
				c.need(declared, fmt.Sprint("steps/", i, "/limits/", j, "/value"), "the input has no %q", at)
			}
		}
	}
	if _, err := p.Plan(agent); err != nil && !slices.ContainsFunc(p.Steps, func(s PlaybookStep) bool { return agent.Tool(s.Tool) == nil }) {
		c.fail("steps", "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
}

// checkStart is for an item that starts either a playbook, or an agent with a text.
func checkStart(c checker, playbook, agent, text string) (started Playbook) {
	if playbook == "" {
		c.need(c.config.Agent(cmp.Or(agent, Main)) != nil, "agent", "there is no agent named %q", agent)
		c.need(strings.TrimSpace(text) != "", "text", "write what is to be done, or name a playbook")
		return started
	}
	started, found := Find(c.config.Document.Playbooks, playbook)
	c.need(found, "playbook", "there is no playbook named %q", playbook)
	c.need(agent == "" && text == "", "playbook", "a playbook takes the place of agent and text")
	return started
}

// PlaybookVersion is all that a kept approval belongs to: the playbook, its agent, and the tools that it names.
// Approvers see its differences, so what only the operator may read stands as a digest. It is nil if the playbook is gone.
func (c *Config) PlaybookVersion(name string) jsontext.Value {
	playbook, found := Find(c.Document.Playbooks, name)
	if !found {
		return nil
	}
	digest := func(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
	tools := value.Object{}
	for _, t := range c.Tools {
		named := slices.ContainsFunc(playbook.Steps, func(s PlaybookStep) bool { return s.Tool == t.Name })
		if !named && !strings.Contains(playbook.Script, t.Name) {
			continue
		}
		server, _ := Find(c.Document.Servers, t.Server)
		adapter, _ := c.Document.Item(Ref{"tools", t.Shape})
		tools[t.Name] = value.Object{
			"source": t.SourceName(), "address": digest(server.Address()), "effect": string(t.Effect), "adapter": adapter, "description": t.Source.Description,
			"input": value.OfText(string(t.Source.InputSchema)), "output": value.OfText(string(t.Source.OutputSchema)), "request": digest(string(t.Source.Operation.Request)),
		}
	}
	written, _ := c.Document.Item(Ref{"playbooks", name})
	agent, _ := c.Document.Item(Ref{"agents", playbook.Agent})
	for name, setting := range agent {
		if !slices.Contains([]string{"name", "description", "tools", "roles", "preapproved", "approval"}, name) {
			agent[name] = digest(string(value.Encode(setting)))
		}
	}
	return value.Encode(value.Object{"playbook": written, "agent": agent, "tools": tools})
}

// SamePlaybook reports whether another revision has the same version of a playbook.
func (c *Config) SamePlaybook(other *Config, name string) bool {
	return c.Revision == other.Revision || bytes.Equal(c.PlaybookVersion(name), other.PlaybookVersion(name))
}
