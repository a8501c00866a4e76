package spec

import (
	"strings"

	"golang.org/x/net/http/httpguts"

	"bridle/internal/tool"
)

// A Server is an MCP server: an address, or a program to start.
type Server struct {
	Name    string            `json:"name"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]Secret `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]Secret `json:"env,omitempty"`
	// MaxConcurrent bounds the calls in flight from a node.
	MaxConcurrent int `json:"max_concurrent,omitzero"`
	// TrustHints believes the server when it calls a tool read-only.
	TrustHints bool `json:"trust_hints,omitzero"`
}

// Key implements item.
func (s *Server) Key() string { return s.Name }

// Address is the URL or the command line.
func (s *Server) Address() string {
	return strings.TrimSpace(s.URL + strings.Join(append([]string{s.Command}, s.Args...), " "))
}

func (s *Server) secrets(visit secretVisitor) {
	visitAll("headers", s.URL, s.Headers, visit)
	visitAll("env", s.Command, s.Env, visit)
}

func (s *Server) check(c checker) {
	c.name(s.Name)
	c.need(s.Name != tool.Builtin, "name", "%q is reserved", tool.Builtin)
	switch {
	case (s.URL == "") == (s.Command == ""):
		c.fail("url", "give either a url or a command")
	case s.URL != "":
		c.webAddress("url", s.URL)
		c.need(len(s.Args)+len(s.Env) == 0, "url", "args and env belong to a command; a url takes headers")
	default:
		c.need(len(s.Headers) == 0, "headers", "headers belong to a url; a command takes env")
	}
	for name, content := range s.Headers {
		c.need(httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(string(content)), "headers/"+name, "this cannot be sent as a header")
	}
	for name, content := range s.Env {
		c.need(name != "" && !strings.ContainsAny(name, "=\x00") && !strings.Contains(string(content), "\x00"), "env/"+name, "this cannot be an environment variable")
	}
}
