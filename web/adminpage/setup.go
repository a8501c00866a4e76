package adminpage

import (
	"context"
	"slices"

	"bridle/internal/admin"
	"bridle/internal/identity"
)

// A Setup is what a new installation needs before its first task.
type Setup []Step

// A Step is one part of a Setup.
type Step struct {
	Label, Href string
	Done        bool
}

// SetupOf says how far an operator has come.
func SetupOf(ctx context.Context, operator *admin.Service, by identity.Person) (Setup, error) {
	now, err := operator.Live(ctx, by)
	if err != nil {
		return nil, err
	}
	servers, err := operator.ServerStatuses(ctx, by)
	_, hasModel := now.Document.Model("")
	return Setup{
		{"Add a model", "/admin/models/new", hasModel},
		{"Connect an MCP server", "/admin/servers/new", slices.ContainsFunc(servers, func(s admin.ServerStatus) bool { return s.Tools > 0 })},
		{"Give an agent its tools", "/admin/agents/new", len(now.Document.Agents) > 0},
	}, err
}

// Next returns the first step that is not done, or nil.
func (s Setup) Next() *Step {
	if i := slices.IndexFunc(s, func(step Step) bool { return !step.Done }); i >= 0 {
		return &s[i]
	}
	return nil
}
