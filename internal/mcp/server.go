package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/client"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"bridle/internal/spec"
	"bridle/internal/value"
)

// Limits on what one server can ask of Bridle.
const (
	connectTimeout  = 30 * time.Second
	maxMessageBytes = 16 << 20
	maxTools        = 5000
)

// A server is one server's settings and its present connection.
type server struct {
	pool     *Pool
	settings spec.Server
	users    sync.WaitGroup
	// turn is held while connecting. It is a channel so that a caller can give up waiting.
	turn    chan struct{}
	current atomic.Pointer[connection]
	stderr  tail

	mu     sync.Mutex
	health Health
}

type connection struct {
	client       *client.Client
	instructions string
	// gone is closed when a child process has ended; it is nil over HTTP.
	gone <-chan struct{}
	end  func()
}

// Health is what a node has seen of a server.
type Health struct {
	// Checked is when the server was last tried, and Error why that failed, if it did.
	Checked time.Time
	Error   string
	Latency time.Duration
	Stderr  string
}

func (s *server) report() Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	health := s.health
	health.Stderr = s.stderr.String()
	return health
}

func (s *server) note(began time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.health = Health{Checked: time.Now(), Latency: time.Since(began)}
	if err != nil {
		s.health.Error = cause(err)
	}
}

// cause drops the layers of "failed to" that an error gathers on its way up.
func cause(err error) string {
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	return value.Clean(err.Error(), 1000)
}

func (s *server) live() *connection {
	c := s.current.Load()
	if c == nil {
		return nil
	}
	select {
	case <-c.gone:
		s.drop(c)
		return nil
	default:
		return c
	}
}

func (s *server) connect(ctx context.Context) (*connection, error) {
	if c := s.live(); c != nil {
		return c, nil
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c := s.live(); c != nil {
		return c, nil
	}
	c, err := s.open()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	hello, err := c.handshake(ctx)
	if err != nil {
		c.end()
		return nil, err
	}
	c.instructions = value.Valid(hello.Instructions)
	s.current.Store(c)
	return c, nil
}

func (s *server) open() (*connection, error) {
	if s.settings.URL != "" {
		return s.openHTTP()
	}
	return s.openStdio()
}

func (c *connection) handshake(ctx context.Context) (*protocol.InitializeResult, error) {
	if err := c.client.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	var request protocol.InitializeRequest
	request.Params.ClientInfo = protocol.Implementation{Name: "bridle", Version: "1"}
	return c.client.Initialize(ctx, request)
}

// drop ends c, if it is still the present connection.
func (s *server) drop(c *connection) {
	if c != nil && s.current.CompareAndSwap(c, nil) {
		c.end()
	}
}

func (s *server) list(ctx context.Context) (listing spec.Listing, err error) {
	defer func(began time.Time) { s.note(began, err) }(time.Now())
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	c, err := s.connect(ctx)
	if err != nil {
		return listing, err
	}
	listing = spec.Listing{Instructions: c.instructions, Tools: []jsontext.Value{}}
	if c.client.GetServerCapabilities().Tools == nil {
		return listing, nil
	}
	var request protocol.ListToolsRequest
	for range maxTools {
		var exchange exchange
		if _, err := c.client.ListToolsByPage(exchange.into(ctx), request); err != nil {
			return listing, err
		}
		var page struct {
			Tools []jsontext.Value `json:"tools"`
			Next  protocol.Cursor  `json:"nextCursor"`
		}
		if err := json.Unmarshal(exchange.result, &page, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
			return listing, fmt.Errorf("its list of tools cannot be read: %w", err)
		}
		for _, definition := range page.Tools {
			if definition.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) != nil {
				definition = jsontext.Value("{}") // shown as unusable, at no cost to the others
			}
			listing.Tools = append(listing.Tools, definition)
		}
		if request.Params.Cursor = page.Next; page.Next == "" || len(listing.Tools) > maxTools {
			break
		}
	}
	if request.Params.Cursor != "" || len(listing.Tools) > maxTools {
		return listing, fmt.Errorf("it lists more than %d tools", maxTools)
	}
	return listing, nil
}
