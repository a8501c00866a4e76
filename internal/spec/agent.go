package spec

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/identity"
	"bridle/internal/tool"
	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// Main is the agent that takes a task unless another is named. It exists without being configured.
const Main = "main"

// An Agent is a predefined role.
type Agent struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Model        string `json:"model,omitempty"`
	// Tools and Dispatch hold names, or patterns with *.
	Tools    []string `json:"tools,omitempty"`
	Dispatch []string `json:"dispatch,omitzero"`
	// Tenants says whose people can use the agent; to others it does not exist. Unset, that is the operator's alone, except for Main.
	Tenants []string `json:"tenants,omitempty"`
	// Roles, when set, keeps the agent to requesters who hold one of them.
	Roles       []string      `json:"roles,omitempty"`
	Approval    *Approval     `json:"approval,omitzero"`
	Preapproved []tool.Effect `json:"preapproved,omitempty"`
	Budget      Budget        `json:"budget,omitzero"`
	// Output is a JSON Schema for the agent's result.
	Output    jsontext.Value `json:"output,omitzero"`
	Generates *Generates     `json:"generates,omitzero"`
	Stages    []Stage        `json:"stages,omitempty"`

	// Skills holds names, or patterns with *.
	Skills     []string `json:"skills,omitzero"`
	Repository string   `json:"repository,omitempty"`
	Sandbox    Sandbox  `json:"sandbox,omitzero"`
	// PrivateNetworks holds the ranges, such as 10.1.0.0/16, that web_fetch and network_shell may reach beside the Internet.
	PrivateNetworks []string `json:"private_networks,omitempty"`

	// Knowledge names collections.
	Knowledge []string `json:"knowledge,omitempty"`
	// MustCite makes a conclusion either cite a passage or say that it cannot be verified.
	MustCite bool `json:"must_cite,omitzero"`
	// Memory shows the agent what is remembered about the requester and their tenant.
	Memory bool `json:"memory,omitzero"`

	DeliverTo []string `json:"deliver_to,omitempty"`
	// RequireSuite is the tag of the saved scenarios that must pass before the agent's behaviour changes.
	RequireSuite string `json:"require_suite,omitempty"`
}

// A Budget bounds a run together with all that it dispatches. Zero is no bound, except for Steps.
type Budget struct {
	// Steps counts model calls.
	Steps  int     `json:"steps,omitzero"`
	Tokens int     `json:"tokens,omitzero"`
	Cost   float64 `json:"cost,omitzero"`
	// Time does not count waits for people.
	Time Duration `json:"time,omitzero"`
}

// DefaultSteps is the step budget of an agent that names none.
const DefaultSteps = 200

// Generates makes an agent plan files, which the harness asks for one by one, writes and checks.
type Generates struct {
	Check      string `json:"check,omitempty"`
	FinalCheck string `json:"final_check,omitempty"`
	Repairs    *int   `json:"repairs,omitzero"`
	// CheckTimeout, when unset, is the shell's own default.
	CheckTimeout Duration `json:"check_timeout,omitzero"`
	EscalateTo   string   `json:"escalate_to,omitempty"`
}

// DefaultRepairs is how often a failing check sends a file back, unless the agent says otherwise.
const DefaultRepairs = 3

// A Stage is one agent, or several that run side by side.
type Stage []string

// UnmarshalJSON accepts a name or a list of names.
func (s *Stage) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		*s = Stage{""}
		return json.Unmarshal(data, &(*s)[0])
	}
	if json.Unmarshal(data, (*[]string)(s)) != nil {
		return errors.New("expected an agent's name, or a list of names")
	}
	return nil
}

// MarshalJSON writes a lone agent as its name.
func (s Stage) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return json.Marshal(s[0])
	}
	return json.Marshal([]string(s))
}

// Key implements item.
func (a *Agent) Key() string { return a.Name }

func (a *Agent) dispatchPatterns() []string {
	if a.Name == Main && a.Dispatch == nil {
		return []string{"*"}
	}
	return a.Dispatch
}

func (a *Agent) outputSchema() (*schema.Schema, error) {
	if a.Output == nil {
		return nil, nil //nolint:nilnil // most agents have none
	}
	return compileSchema(a.Output)
}

func compileSchema(raw jsontext.Value) (*schema.Schema, error) {
	document, err := value.ParseObject(raw)
	if err != nil {
		return nil, err
	}
	return schema.Compile(document)
}

// Serves reports whether the agent exists for a tenant. Roles cannot say that, since each tenant's admins give out any.
func (a *Agent) Serves(tenant string) bool {
	return slices.Contains(a.Served(), tenant) || slices.Contains(a.Served(), EveryTenant)
}

// Served is Tenants, or its default.
func (a *Agent) Served() []string {
	if len(a.Tenants) > 0 {
		return a.Tenants
	} else if a.Name == Main {
		return []string{EveryTenant}
	}
	return []string{identity.DefaultTenant}
}

func (a *Agent) check(c checker) {
	c.name(a.Name)
	c.optionalReference("model", "models", a.Model)
	a.Approval.check(c)
	for i, tenant := range a.Tenants {
		c.need(identity.IsLabel(tenant) || tenant == EveryTenant, fmt.Sprint("tenants/", i), "give the name of a tenant, or %q for all", EveryTenant)
	}
	for i, effect := range a.Preapproved {
		c.need(effect == tool.Read || effect == tool.Local, fmt.Sprint("preapproved/", i), "only read and local can be granted in advance")
	}
	c.need(a.Budget.Steps >= 0 && a.Budget.Tokens >= 0 && a.Budget.Cost >= 0, "budget", "a budget cannot be negative")
	for i, pattern := range a.Tools {
		checkPattern(c, fmt.Sprint("tools/", i), pattern, "tool", !c.applied() || pattern == RunScript || c.config.mayHaveTool(pattern))
	}
	for i, pattern := range a.Dispatch {
		checkPattern(c, fmt.Sprint("dispatch/", i), pattern, "agent", c.config.Agent(pattern) != nil)
	}
	if _, err := a.outputSchema(); err != nil {
		c.fail("output", "this is not a valid JSON Schema: %v", err)
	}
	if g := a.Generates; g != nil {
		c.optionalReference("generates/escalate_to", "models", g.EscalateTo)
		c.need(g.Repairs == nil || *g.Repairs >= 0 && *g.Repairs <= 20, "generates/repairs", "give a number from 0 to 20")
	}
	a.checkStages(c)
	for i, pattern := range a.Skills {
		checkPattern(c, fmt.Sprint("skills/", i), pattern, "skill", c.config.Document.has(Ref{"skills", pattern}))
	}
	a.checkWorkspace(c)
	a.checkKnowledge(c)
	for _, name := range a.DeliverTo {
		c.reference("deliver_to", "destinations", name)
	}
	c.need(a.RequireSuite == "" || ValidSuite(a.RequireSuite), "require_suite", "give a tag of letters, digits, _ and -")
}

func checkPattern(c checker, field, pattern, thing string, exists bool) {
	_, err := path.Match(pattern, "")
	c.need(err == nil, field, "%q is not a name, or a pattern with *", pattern)
	c.need(exists || strings.ContainsAny(pattern, "*?["), field, "there is no %s named %q", thing, pattern)
}

// mayHaveTool is true also for a name that a server could bring once it can be reached.
func (c *Config) mayHaveTool(name string) bool {
	return c.Tool(name) != nil || slices.ContainsFunc(c.Document.Servers, func(s Server) bool {
		return c.unlisted(s.Name) && strings.HasPrefix(name, s.Name+"_")
	})
}

func (a *Agent) checkStages(c checker) {
	if len(a.Stages) == 0 {
		return
	}
	c.need(len(a.Tools)+len(a.Dispatch)+len(a.Output) == 0 && a.Generates == nil, "stages",
		"an agent with stages calls no model, so it takes no tools, dispatch, output or generates")
	for i, stage := range a.Stages {
		field := fmt.Sprint("stages/", i)
		c.need(len(stage) > 0, field, "a stage needs an agent")
		for _, name := range stage {
			c.need(c.config.Agent(name) != nil, field, "there is no agent named %q", name)
			c.need(!c.config.stagesReach(name, a.Name, map[string]bool{}), field, "%q leads back to %q, which makes a cycle", name, a.Name)
		}
	}
}

func (c *Config) stagesReach(from, target string, seen map[string]bool) bool {
	agent := c.Agent(from)
	if from == target || agent == nil || seen[from] {
		return from == target
	}
	seen[from] = true
	return slices.ContainsFunc(slices.Concat(agent.Stages...), func(next string) bool { return c.stagesReach(next, target, seen) })
}
