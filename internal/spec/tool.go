package spec

import (
	"slices"
	"strings"

	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Tool shapes how one source is offered. The source then loses its default offering.
type Tool struct {
	// Source is SERVER/TOOL.
	Source      string      `json:"source"`
	Name        string      `json:"name,omitempty"`
	Description string      `json:"description,omitempty"`
	Effect      tool.Effect `json:"effect,omitempty"`
	// Outbound, when unset, is true for a read that has an address among its arguments.
	Outbound   *bool    `json:"outbound,omitzero"`
	Timeout    Duration `json:"timeout,omitzero"`
	Idempotent bool     `json:"idempotent,omitzero"`
	Roles      []string `json:"roles,omitempty"`
	// Approval must be met as well as the agent's own rule.
	Approval *Approval               `json:"approval,omitzero"`
	Bind     map[string]tool.Binding `json:"bind,omitempty"`
	Result   string                  `json:"result,omitempty"`
}

// Key implements item.
func (t *Tool) Key() string {
	if t.Name == "" {
		return t.Source
	}
	return t.Name
}

func (t *Tool) check(c checker) {
	c.need(t.Name == "" || tool.ValidName(t.Name), "name", "give a name of up to 64 letters, digits, _ and -, starting with a letter")
	c.need(!slices.Contains(ControlNames, t.Name), "name", "%q is reserved", t.Name)
	c.need(t.Effect == "" || t.Effect == tool.Read || t.Effect == tool.Write, "effect", "give read or write; only built-in tools can be local")
	t.Approval.check(c)
	if t.Result != "" {
		if _, err := tool.CompileProgram(t.Result); err != nil {
			c.fail("result", "this is not valid jq: %v", err)
		}
	}
	for name, binding := range t.Bind {
		c.need(binding.Valid(), "bind/"+name, "give one of %s", tool.BindingForms)
	}
	t.checkSource(c)
}

func (t *Tool) checkSource(c checker) {
	server, name, _ := strings.Cut(t.Source, "/")
	_, registered := Find(c.config.Document.Servers, server)
	if name == "" || !registered && server != tool.Builtin {
		c.fail("source", "give SERVER/TOOL, with the name of a registered server")
		return
	}
	// A server that is down, or that has dropped the tool since, must not block other changes.
	if !c.applied() || c.config.unlisted(server) {
		return
	}
	source := c.config.sources[t.Source]
	if source == nil {
		c.fail("source", "the server %q has no tool %q", server, name)
		return
	}
	c.need(server != tool.Builtin || t.Effect.Stricter(source.Effect) == t.Effect || t.Effect == "", "effect", "a built-in tool's effect can only be made stricter")
	if plain := t.Unbound().over(*source); plain.Usable() {
		for name := range t.Bind {
			_, known := plain.Input.Field(value.Path{name})
			c.need(known, "bind/"+name, "the tool has no such argument")
		}
	}
}

// Unbound returns t without its bindings.
func (t Tool) Unbound() *Tool {
	t.Bind = nil
	return &t
}

// over returns the source as t shapes it.
func (t *Tool) over(source tool.Tool) *tool.Tool {
	shaped := &source
	if t.Name != "" {
		shaped.Name = t.Name
	}
	if t.Description != "" {
		shaped.Description = t.Description
	}
	if t.Effect != "" {
		shaped.Effect = t.Effect
	}
	shaped.Timeout = t.Timeout.Or(source.Timeout)
	shaped.Idempotent = shaped.Idempotent || t.Idempotent
	shaped.Roles, shaped.Adapter.Bind = t.Roles, t.Bind
	if t.Result != "" {
		shaped.Adapter.Result, _ = tool.CompileProgram(t.Result) // check reports it
	}
	if shaped.Usable() {
		shaped.Compile()
	}
	if t.Outbound != nil {
		shaped.Outbound = *t.Outbound
	} else if shaped.Usable() && shaped.Server != tool.Builtin {
		shaped.Outbound = len(shaped.Input.Addresses()) > 0
	}
	shaped.Outbound = shaped.Outbound && shaped.Effect == tool.Read
	return shaped
}
