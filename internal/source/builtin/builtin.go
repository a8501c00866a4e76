// Package builtin is the source of Bridle's own tools.
package builtin

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"bridle/internal/source"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// A Group is some built-in tools with what performs them.
type Group struct {
	Tools []tool.Tool
	source.Caller
}

// A Source is the server named builtin.
type Source []Group

// Call implements source.Source.
func (s Source) Call(ctx context.Context, server spec.Server, request *tool.Request) tool.Response {
	holds := func(g Group) bool {
		return slices.ContainsFunc(g.Tools, func(t tool.Tool) bool { return t.Name == request.Tool.Source.Name })
	}
	return s[slices.IndexFunc(s, holds)].Call(ctx, server, request)
}

// List implements source.Source.
func (s Source) List(context.Context, spec.Server) (listing spec.Listing, err error) {
	for _, group := range s {
		for _, t := range group.Tools {
			definition, err := json.Marshal(t.Source)
			if err != nil {
				return listing, err
			}
			listing.Tools = append(listing.Tools, definition)
		}
	}
	return listing, nil
}
