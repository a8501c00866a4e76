package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/singleflight"

	"bridle/internal/source"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
)

// A server is one server's settings and its present connection.
type server struct {
	pool *Pool
	// written still has its variables, and settings has their values.
	written, settings spec.Server
	// tokens is nil for a server without OAuth.
	tokens *oauth.Tokens

	life context.Context //nolint:containedctx // connections outlive the calls that make them
	end  context.CancelFunc
	work sync.WaitGroup

	connecting singleflight.Group
	current    atomic.Pointer[connection]
	health     source.Monitor
	stderr     tail
}

func (p *Pool) newServer(written spec.Server, person string) *server {
	s := &server{pool: p, written: written, settings: written.Resolved(), tokens: p.OAuth.Tokens(written, person)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Busy implements source.Connection.
func (s *server) Busy() bool { return s.current.Load().busy() }

// Close implements source.Connection.
func (s *server) Close() {
	s.end()
	_, _, _ = s.connecting.Do("", func() (any, error) { return nil, context.Canceled }) // joins an attempt under way
	s.work.Wait()
}

func (s *server) live() *connection {
	if c := s.current.Load(); c != nil && c.life.Err() == nil {
		return c
	}
	return nil
}

// retire makes the next call connect afresh, and lets those in flight end.
func (s *server) retire(c *connection) {
	s.current.CompareAndSwap(c, nil)
	c.retire()
}

// connect shares one attempt among all who wait, and the attempt goes on if they give up.
func (s *server) connect(ctx context.Context) (*connection, error) {
	if c := s.live(); c != nil {
		return c, nil
	}
	attempt := s.connecting.DoChan("", func() (any, error) {
		if c := s.live(); c != nil {
			return c, nil
		}
		c, err := s.dial()
		if err == nil {
			s.current.Store(c)
			s.health.SetStale(true) // it may have restarted with other tools
		}
		return c, err
	})
	select {
	case result := <-attempt:
		c, _ := result.Val.(*connection)
		return c, result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("it has not answered yet: %w", ctx.Err())
	}
}

func (s *server) dial() (*connection, error) {
	if idle := s.written.Idle(); idle != "" {
		return nil, errors.New(idle)
	}
	ctx, cancel := context.WithTimeout(s.life, source.ConnectTimeout)
	defer cancel()
	select {
	case <-time.After(s.health.ConnectDelay()):
	case <-ctx.Done():
	}
	kind := spec.HTTP
	if s.settings.Command != "" {
		kind = spec.Stdio
	} else if s.settings.Transport == spec.SSE {
		return s.open(ctx, spec.SSE, older)
	}
	c, err := s.open(ctx, kind, newest)
	// mcp-go gives up on a server that names only older versions, and some programs exit at any request before initialize.
	if _, declined := errors.AsType[protocol.UnsupportedProtocolVersionError](err); declined || errors.Is(err, errEnded) {
		c, err = s.open(ctx, kind, older)
	}
	if !errors.Is(err, transport.ErrLegacySSEServer) {
		return c, err
	} else if s.settings.Transport == spec.HTTP {
		return nil, errors.New("it refuses Streamable HTTP at this address; check the address and the credentials, or try the transport sse")
	}
	if c, err = s.open(ctx, spec.SSE, older); err != nil {
		return nil, fmt.Errorf("it refuses Streamable HTTP at this address, and the older SSE too: %w", err)
	}
	return c, nil
}

func (s *server) open(ctx context.Context, kind spec.Transport, version string) (*connection, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	c := newConnection(s, kind)
	open := s.openWeb
	if kind == spec.Stdio {
		open = s.openStdio
	}
	release, err := open(c)
	if err != nil {
		c.end(err)
		return nil, err
	}
	s.work.Go(func() {
		<-c.life.Done()
		if why := context.Cause(c.life); s.current.CompareAndSwap(c, nil) && s.life.Err() == nil {
			s.pool.Log.Info("a server's connection ended", "server", s.settings.Name)
			s.health.Failed(cause(why))
		}
		release()
	})
	defer context.AfterFunc(ctx, func() { c.end(fmt.Errorf("it gave no answer within %s", source.ConnectTimeout)) })()
	if err := c.handshake(version); err != nil {
		c.end(err)
		return nil, context.Cause(c.life)
	}
	return c, nil
}
