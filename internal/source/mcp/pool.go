// Package mcp connects to MCP servers, lists their tools and calls them. It never sends a call twice.
package mcp

import (
	"context"
	"log/slog"

	"bridle/internal/httpx"
	"bridle/internal/quota"
	"bridle/internal/source"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
)

// Options are what a Pool needs of its node.
type Options struct {
	Log *slog.Logger
	// Confine gives the command line that starts a stdio server's.
	Confine func(command []string) []string
	Web     httpx.Transports
	OAuth   *oauth.Service
	// Results paces the reading of large ones.
	Results *quota.Slots
}

// A Pool is the source.Remote of MCP servers.
type Pool struct {
	Options
	source.Registry[*server]
	held heldCalls
}

// NewPool returns an empty Pool.
func NewPool(options Options) *Pool {
	p := &Pool{Options: options, held: heldCalls{calls: map[string]*openCall{}}}
	p.Open = p.newServer
	return p
}

// List returns a server's instructions and tool definitions, exactly as it gives them.
func (p *Pool) List(ctx context.Context, settings spec.Server) (spec.Listing, error) {
	entry := p.Use(settings, "")
	defer entry.Done()
	s := entry.Connection
	defer s.health.Listed()
	listing, err := s.list(ctx)
	if err != nil {
		s.health.Failed(cause(err))
	}
	return listing, err
}

// Due implements source.Remote.
func (p *Pool) Due(settings spec.Server) bool {
	entry := p.Use(settings, "")
	defer entry.Done()
	return entry.Connection.health.Claim()
}

// Health implements source.Remote.
func (p *Pool) Health(settings spec.Server) source.Health {
	entry := p.Use(settings, "")
	defer entry.Done()
	s := entry.Connection
	health := s.health.Report()
	health.Stderr = s.stderr.String()
	if c := s.live(); c != nil {
		health.Transport, health.Version = c.kind, c.version
	}
	return health
}
