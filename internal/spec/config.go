package spec

import (
	"path"
	"slices"

	"bridle/internal/identity"
	"bridle/internal/tool"
)

// A Config is a revision, compiled once and never changed.
type Config struct {
	Snapshot
	Revision int64
	// Tools is in order of name, and includes those that cannot be used.
	Tools []*tool.Tool
	// Roles has main first.
	Roles []*Role

	tools   map[string]*tool.Tool
	sources map[string]*tool.Tool
	rules   map[string]*Approval
	try     *Role
}

// A Role is an agent with its patterns resolved.
type Role struct {
	Agent
	// Catalogue holds the usable tools that the agent may plan with, in order of name.
	Catalogue []*tool.Tool
	// Delegates are the agents that it may dispatch.
	Delegates []*Role
	// Result is the compiled output schema, if any.
	Result *tool.Schema
	// CatalogueBytes is about how long the catalogue is in full. Window and MostTools are its model's limits.
	CatalogueBytes, Window, MostTools int

	byName map[string]*tool.Tool
	rules  map[string]*Approval
}

// Compile resolves a snapshot. It cannot fail: what is wrong with a tool shows on that tool.
func Compile(revision int64, snapshot Snapshot, builtins []tool.Tool) *Config {
	c := &Config{
		Snapshot: snapshot, Revision: revision,
		tools: map[string]*tool.Tool{}, sources: map[string]*tool.Tool{}, rules: map[string]*Approval{},
	}
	c.compileTools(builtins)
	c.try = c.compileRole(Agent{Name: TryAgent, Tools: []string{"*"}, Roles: []string{identity.Admin}})
	main, configured := Find(snapshot.Document.Agents, Main)
	if !configured {
		main = Agent{Name: Main, Description: "Answers, or hands the work to the right agents."}
	}
	c.Roles = []*Role{c.compileRole(main)}
	for _, agent := range snapshot.Document.Agents {
		if agent.Name != Main {
			c.Roles = append(c.Roles, c.compileRole(agent))
		}
	}
	for _, role := range c.Roles {
		for _, other := range c.Roles[1:] {
			if other != role && matches(role.dispatchPatterns(), other.Name) {
				role.Delegates = append(role.Delegates, other)
			}
		}
	}
	return c
}

func (c *Config) compileRole(agent Agent) *Role {
	role := &Role{Agent: agent, byName: map[string]*tool.Tool{}, rules: c.rules}
	for _, t := range c.Tools {
		if t.Usable() && matches(agent.Tools, t.Name) {
			role.Catalogue, role.byName[t.Name] = append(role.Catalogue, t), t
			role.CatalogueBytes += len(t.Name) + len(t.Description) + len(t.Parameters) + len("- (write): input:")
		}
	}
	model, _ := c.Document.Model(agent.Model) // without one the defaults will do
	role.Window, role.MostTools = model.Window(), model.ToolLimit()
	role.Result, _ = agent.outputSchema() // check reports it
	return role
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // check reports a bad pattern
		return ok
	})
}

// Role finds an agent, or returns nil.
func (c *Config) Role(name string) *Role {
	if name == TryAgent {
		return c.try
	}
	if i := slices.IndexFunc(c.Roles, func(r *Role) bool { return r.Name == name }); i >= 0 {
		return c.Roles[i]
	}
	return nil
}

// Tool finds a tool, usable or not, or returns nil.
func (c *Config) Tool(name string) *tool.Tool { return c.tools[name] }

// Source finds a tool as its server lists it, by SERVER/TOOL, or returns nil.
func (c *Config) Source(name string) *tool.Tool { return c.sources[name] }

// Rule returns a tool's own approval rule, or nil.
func (c *Config) Rule(toolName string) *Approval { return c.rules[toolName] }

// Tool finds one of the agent's usable tools, or returns nil. A nil Role has none.
func (r *Role) Tool(name string) *tool.Tool {
	if r == nil {
		return nil
	}
	return r.byName[name]
}

// Plans reports whether the agent has anything that needs approval. One whose servers are all down
// still plans, and so learns that it has no tools.
func (r *Role) Plans() bool { return len(r.Tools) > 0 || r.Generates != nil }

// Preapproves reports whether the agent's standing grant covers t. It never covers a tool with an approval rule of its own.
func (r *Role) Preapproves(t *tool.Tool) bool {
	return r != nil && t.Effect != tool.Write && !t.Outbound && r.rules[t.Name] == nil && slices.Contains(r.Preapproved, t.Effect)
}
