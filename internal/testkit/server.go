package testkit

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// A Server is a real MCP server that keeps a ledger of the calls that reach it.
type Server struct {
	URL  string
	MCP  *server.MCPServer
	HTTP *httptest.Server

	mu    sync.Mutex
	calls []Arrival
}

// An Arrival is a call that reached a Server.
type Arrival struct {
	Tool string
	// Arguments is JSON, with its keys in order.
	Arguments string
	Header    http.Header
	Meta      map[string]any
}

// A Handler gives a tool's result. An error becomes a result that is marked as one.
type Handler func(ctx context.Context, call Arrival) (string, error)

// Returns is a Handler that always gives the same text.
func Returns(text string) Handler {
	return func(context.Context, Arrival) (string, error) { return text, nil }
}

// NewServer starts a server with the reads quote {plan} and lookup {id}, and the write
// change {quote_id, note?}.
func NewServer(t testing.TB) *Server {
	s := &Server{MCP: server.NewMCPServer("test", "1", server.WithInstructions("Prices are in dollars."), server.WithToolCapabilities(true))}
	s.HTTP = httptest.NewServer(server.NewStreamableHTTPServer(s.MCP))
	t.Cleanup(func() { s.HTTP.CloseClientConnections(); s.HTTP.Close() })
	s.URL = s.HTTP.URL + "/mcp"
	s.Read("quote", QuoteSchema, Returns(`{"quote_id":"q_77","price":490}`))
	s.Read("lookup", LookupSchema, Returns(`{"found":true}`))
	s.Write("change", ChangeSchema, Returns(`{"status":"applied"}`))
	return s
}

// The schemas of a Server's tools, for giving them other handlers. With any other, Bridle holds the tool back as changed.
const (
	QuoteSchema  = `{"type":"object","properties":{"plan":{"type":"string"}},"required":["plan"]}`
	LookupSchema = `{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`
	ChangeSchema = `{"type":"object","properties":{"quote_id":{"type":"string"},"note":{"type":"string"}},"required":["quote_id"]}`
)

// Read adds or replaces a tool that calls itself read-only.
func (s *Server) Read(name, schema string, handle Handler) { s.add(name, schema, true, handle) }

// Write adds or replaces a tool that does not.
func (s *Server) Write(name, schema string, handle Handler) { s.add(name, schema, false, handle) }

func (s *Server) add(name, schema string, reads bool, handle Handler) {
	definition := mcp.NewToolWithRawSchema(name, "The test tool "+name+".", []byte(schema))
	definition.Annotations.ReadOnlyHint = &reads
	s.MCP.AddTool(definition, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		arguments, err := json.Marshal(request.Params.Arguments, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		call := Arrival{Tool: name, Arguments: string(arguments), Header: request.Header}
		if request.Params.Meta != nil {
			call.Meta = request.Params.Meta.AdditionalFields
		}
		s.mu.Lock()
		s.calls = append(s.calls, call)
		s.mu.Unlock()
		text, err := handle(ctx, call)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		return mcp.NewToolResultText(text), nil
	})
}

// Calls returns the ledger.
func (s *Server) Calls() []Arrival {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Ledger returns each call as `name {"arguments"}`.
func (s *Server) Ledger() (lines []string) {
	for _, call := range s.Calls() {
		lines = append(lines, call.Tool+" "+call.Arguments)
	}
	return lines
}
