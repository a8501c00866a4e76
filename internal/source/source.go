// Package source is where tools come from. Each kind has a package below it.
package source

import (
	"context"

	"bridle/internal/spec"
	"bridle/internal/tool"
)

// A Caller performs calls. Only the gate may use one.
type Caller interface {
	// Call returns when the call ends or ctx does. It must never send a request twice. server has its secrets revealed.
	Call(ctx context.Context, server spec.Server, request *tool.Request) tool.Response
}

// A Source is one kind of server.
type Source interface {
	Caller
	// List returns a server's instructions and tools, exactly as it gives them.
	List(ctx context.Context, server spec.Server) (spec.Listing, error)
}

// A Set is the Source that passes each server on to the Source of its kind.
type Set map[spec.ServerKind]Source

// Call implements Source.
func (s Set) Call(ctx context.Context, server spec.Server, request *tool.Request) tool.Response {
	return s[server.Kind()].Call(ctx, server, request)
}

// List implements Source.
func (s Set) List(ctx context.Context, server spec.Server) (spec.Listing, error) {
	return s[server.Kind()].List(ctx, server)
}

// A Remote is a Source whose servers are outside Bridle, and so can fail or change.
type Remote interface {
	Source
	// Health says how a server has been doing on this node.
	Health(server spec.Server) Health
	// Due reports whether it is time to List a server again. After true, it is false until that List ends.
	Due(server spec.Server) bool
	// Retain lets go of all but these servers, once their calls have ended.
	Retain(keep []spec.Server)
}

// Health implements Remote.
func (s Set) Health(server spec.Server) (health Health) {
	if remote, ok := s[server.Kind()].(Remote); ok {
		health = remote.Health(server)
	}
	return health
}

// Due implements Remote.
func (s Set) Due(server spec.Server) bool {
	remote, ok := s[server.Kind()].(Remote)
	return ok && remote.Due(server)
}

// Retain implements Remote.
func (s Set) Retain(keep []spec.Server) {
	for _, each := range s {
		if remote, ok := each.(Remote); ok {
			remote.Retain(keep)
		}
	}
}

// A Choice is an operation that a server could offer as a tool.
type Choice struct {
	Name    string   `json:"name"`
	Method  string   `json:"method"`
	Path    string   `json:"path"`
	Summary string   `json:"summary,omitempty"`
	Tags    []string `json:"tags,omitempty"`
}

// A Chooser is a Source that lists only what an admin has picked.
type Chooser interface {
	// Choices lists all that could be picked.
	Choices(ctx context.Context, server spec.Server) ([]Choice, error)
}

// Choices implements Chooser. A server of another kind has none.
func (s Set) Choices(ctx context.Context, server spec.Server) (choices []Choice, err error) {
	if chooser, ok := s[server.Kind()].(Chooser); ok {
		choices, err = chooser.Choices(ctx, server)
	}
	return choices, err
}
