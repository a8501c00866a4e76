package spec

import (
	"cmp"
	"slices"
	"strings"

	"bridle/internal/tool"
)

// A Server is an MCP server, at an address or as a program to start, or an API with an OpenAPI document.
type Server struct {
	Name string `json:"name"`
	// OpenAPI is the address of the document that describes the API, or the document itself.
	OpenAPI   APIDocument       `json:"openapi,omitempty"`
	URL       string            `json:"url,omitempty"`
	Transport Transport         `json:"transport,omitempty"`
	Headers   map[string]Secret `json:"headers,omitempty"`
	OAuth     OAuth             `json:"oauth,omitzero"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]Secret `json:"env,omitempty"`
	// Variables fill ${NAME} in the other settings. The server waits until each has a value.
	Variables map[string]Secret `json:"variables,omitempty"`
	Disabled  bool              `json:"disabled,omitzero"`
	// MaxConcurrent bounds the calls in flight, from all nodes together.
	MaxConcurrent int `json:"max_concurrent,omitzero"`
	// TrustHints believes the server when it calls a tool read-only.
	TrustHints bool `json:"trust_hints,omitzero"`

	// Operations picks those of the document that are offered, by names or patterns. With no pick at all, every one is.
	Operations []string `json:"operations,omitempty"`
	// Tags picks those that have one of these.
	Tags []string `json:"tags,omitempty"`
	// EscapedSlashes says that the API keeps %2F within one segment of a path.
	EscapedSlashes bool `json:"escaped_slashes,omitzero"`
	// Pinned is filled in for making connections.
	Pinned Pinned `json:"-"`
}

// A Transport is how a server is spoken to.
type Transport string

// The transports.
const (
	Auto  Transport = "auto" // Streamable HTTP, and then SSE; the default for a URL
	HTTP  Transport = "http"
	SSE   Transport = "sse"
	Stdio Transport = "stdio"
)

// OAuth says how Bridle gets access tokens for a server.
type OAuth struct {
	Grant Grant `json:"grant,omitempty"`
	// ClientID, when empty, is obtained by registering.
	ClientID     string `json:"client_id,omitempty"`
	ClientSecret Secret `json:"client_secret,omitempty"`
	// Scope, when empty, is what the server asks for.
	Scope string `json:"scope,omitempty"`
	// AuthorizeURL is where people sign in, and is given with TokenURL.
	AuthorizeURL string `json:"authorize_url,omitempty"`
	// TokenURL, when empty, is what the server or its document names.
	TokenURL string `json:"token_url,omitempty"`
	// AssumePKCE is an admin's word that an authorization server checks S256, though it lists no method.
	AssumePKCE bool `json:"assume_pkce,omitzero"`
}

// A Grant says whose access a server's tokens stand for.
type Grant string

// The grants.
const (
	Shared            Grant = "shared"     // an admin signs in for everyone
	PerPerson         Grant = "per_person" // each requester signs in
	ClientCredentials Grant = "client_credentials"
)

// SignsIn reports whether the tokens come from a person's signing in.
func (o OAuth) SignsIn() bool { return o.Grant == Shared || o.Grant == PerPerson }

// Key implements item.
func (s *Server) Key() string { return s.Name }

// Address is the URL or the command line, and any document.
func (s *Server) Address() string {
	if s.OpenAPI != "" {
		return strings.TrimSpace(s.URL + " " + s.OpenAPI.Name())
	}
	return strings.TrimSpace(s.URL + strings.Join(append([]string{s.Command}, s.Args...), " "))
}

// Needs lists the variables that have no value yet.
func (s *Server) Needs() (names []string) {
	for name, content := range s.Variables {
		if content == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Idle says why the server is not to be contacted, if so.
func (s *Server) Idle() string {
	if s.Disabled {
		return "its server is disabled"
	} else if needs := s.Needs(); needs != nil {
		return "its server waits for a value of " + strings.Join(needs, ", ")
	}
	return ""
}

func (s *Server) secrets(visit secretVisitor) {
	recipient := s.Recipient()
	visitAll("headers", recipient, s.Headers, visit)
	visitAll("env", s.Command, s.Env, visit)
	visitAll("variables", recipient+s.Command, s.Variables, visit)
	// This one goes wherever the settings or the document say that tokens are had.
	s.OAuth.ClientSecret = visit("oauth/client_secret", strings.TrimSpace(s.URL+" "+cmp.Or(s.OAuth.TokenURL, s.OpenAPI.Name())), s.OAuth.ClientSecret)
}

func (s *Server) check(c checker) {
	c.name(s.Name)
	c.need(s.Name != tool.Builtin, "name", "%q is reserved", tool.Builtin)
	c.need(s.MaxConcurrent >= 0, "max_concurrent", "give a number above 0, or none for no limit")
	s.checkAPI(c)
	switch {
	case s.OpenAPI != "":
		s.checkWeb(c)
	case (s.URL == "") == (s.Command == ""):
		c.fail("url", "give either a url or a command")
	case s.URL != "":
		s.checkWeb(c)
	default:
		c.need(len(s.Headers) == 0, "headers", "headers belong to a url; a command takes env")
		c.need(s.OAuth == OAuth{}, "oauth/grant", "signing in belongs to a url; a command takes env")
		c.need(s.Transport == "" || s.Transport == Stdio, "transport", "a command is spoken to over stdio")
		c.need(s.Resolved().Command == s.Command, "command", "secrets are tied to the command, so it cannot come from a variable")
	}
	c.credentials(s.Headers, s.Env)
	for name := range s.Variables {
		c.need(name != "" && !strings.ContainsAny(name, "{}\n"), "variables/"+name, "this cannot be the name of a variable")
	}
}

func (s *Server) checkWeb(c checker) {
	// Secrets are tied to the URL as it is written, so a variable's value must not choose the host.
	if s.URL != "" && (s.Needs() == nil || !strings.Contains(s.URL, "${")) {
		c.webAddress("url", s.URL)
	}
	c.need(len(s.Args)+len(s.Env) == 0, "url", "args and env belong to a command; a url takes headers")
	c.need(slices.Contains([]Transport{"", Auto, HTTP, SSE}, s.Transport), "transport", "give auto, http or sse")
	if o := s.OAuth; o.TokenURL+o.AuthorizeURL != "" {
		if c.webAddress("oauth/token_url", o.TokenURL); o.SignsIn() || o.AuthorizeURL != "" {
			c.webAddress("oauth/authorize_url", o.AuthorizeURL)
		}
	}
	c.need(s.OAuth.ClientID != "" || !s.OAuth.SignsIn() || s.OpenAPI == "" && s.OAuth.TokenURL == "", "oauth/client_id", "register Bridle with the authorization server, and give the client's id")
	switch o := s.OAuth; {
	case o.Grant == ClientCredentials:
		c.need(o.ClientID != "", "oauth/client_id", "client credentials need the client's id")
		c.need(o.ClientSecret.given(), "oauth/client_secret", "client credentials need the client's secret")
	case o.SignsIn():
		c.need(o.ClientID != "" || !o.ClientSecret.given(), "oauth/client_id", "give the id that goes with the secret")
	default:
		c.need(o == OAuth{} || o == OAuth{ClientSecret: NoKey}, "oauth/grant", "give shared, per_person or client_credentials")
	}
}

// A ServerKind says which source serves a server.
type ServerKind string

// The kinds of server.
const (
	MCPServer     ServerKind = "mcp"
	APIServer     ServerKind = "openapi"
	BuiltinServer ServerKind = "builtin"
)

// Kind says how the server's tools are listed and called.
func (s *Server) Kind() ServerKind {
	if s.Name == tool.Builtin {
		return BuiltinServer
	} else if s.OpenAPI != "" {
		return APIServer
	}
	return MCPServer
}

// Server finds a server. Bridle's own tools have one that needs no settings.
func (d *Document) Server(name string) (Server, bool) {
	if name == tool.Builtin {
		return Server{Name: name}, true
	}
	return Find(d.Servers, name)
}
