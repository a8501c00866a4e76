// Package mcp connects to MCP servers, lists their tools and calls them. It never sends a call twice.
package mcp

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"bridle/internal/spec"
)

// A Pool holds one connection for each server's settings, made when first needed.
type Pool struct {
	log *slog.Logger
	web *roundTripper

	mu      sync.Mutex
	servers []*server
	closing sync.WaitGroup
}

// NewPool returns an empty Pool.
func NewPool(log *slog.Logger) *Pool { return &Pool{log: log, web: newRoundTripper()} }

// use returns the server with these settings, secrets revealed. The caller must call its users.Done.
func (p *Pool) use(settings spec.Server) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.servers, func(s *server) bool { return s.is(settings) })
	if i < 0 {
		i, p.servers = len(p.servers), append(p.servers, &server{pool: p, settings: settings, turn: make(chan struct{}, 1)})
	}
	p.servers[i].users.Add(1)
	return p.servers[i]
}

func (s *server) is(settings spec.Server) bool {
	return s.settings.Name == settings.Name && reflect.DeepEqual(s.settings, settings)
}

// Retain closes the connections to all but the given servers, once their calls have ended.
func (p *Pool) Retain(keep []spec.Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.servers = slices.DeleteFunc(p.servers, func(s *server) bool {
		if slices.ContainsFunc(keep, s.is) {
			return false
		}
		p.closing.Go(func() {
			s.users.Wait()
			s.drop(s.current.Load())
		})
		return true
	})
}

// Close ends every connection and child process.
func (p *Pool) Close() {
	p.Retain(nil)
	p.closing.Wait()
	p.web.shared.CloseIdleConnections()
}

// List returns a server's instructions and tool definitions, exactly as it gives them.
func (p *Pool) List(ctx context.Context, settings spec.Server) (spec.Listing, error) {
	s := p.use(settings)
	defer s.users.Done()
	return s.list(ctx)
}

// Health says how a server has been doing on this node.
func (p *Pool) Health(settings spec.Server) Health {
	s := p.use(settings)
	defer s.users.Done()
	return s.report()
}
