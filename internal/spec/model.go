package spec

import "time"

// A Model is a server that speaks OpenAI's API, and a model on it.
type Model struct {
	Name    string `json:"name"`
	BaseURL string `json:"base_url"`
	Model   string `json:"model"`
	// APIKey is kept when left out, unless the address changes. NoKey removes it.
	APIKey        Secret `json:"api_key,omitempty"`
	ContextTokens int    `json:"context_tokens,omitzero"`
	// Fallback names the model that takes over a run when this one is given up on.
	Fallback string `json:"fallback,omitempty"`
	// MaxConcurrent bounds the requests in flight from a node.
	MaxConcurrent int `json:"max_concurrent,omitzero"`
	// IdleTimeout bounds the wait for each part of a reply.
	IdleTimeout Duration `json:"idle_timeout,omitzero"`
}

const (
	// DefaultModel is the name of the model that an agent uses unless it names another.
	DefaultModel = "default"
	// NoKey is what removes a stored API key.
	NoKey Secret = "(none)"

	apiKeyField = "api_key"
)

// Key implements item.
func (m *Model) Key() string { return m.Name }

// Window is the size of the model's context, in tokens.
func (m *Model) Window() int {
	if m.ContextTokens == 0 {
		return 128_000
	}
	return m.ContextTokens
}

// Patience is how long a reply may stay silent.
func (m *Model) Patience() time.Duration { return m.IdleTimeout.Or(2 * time.Minute) }

func (m *Model) secrets(visit secretVisitor) { m.APIKey = visit(apiKeyField, m.BaseURL, m.APIKey) }

func (m *Model) check(c checker) {
	c.name(m.Name)
	c.webAddress("base_url", m.BaseURL)
	c.need(m.Model != "", "model", "give the model's name on that server")
	c.need(m.ContextTokens == 0 || m.ContextTokens >= 1000, "context_tokens", "give at least 1000")
}

// Model finds a model by name. Without a name it is the default one, or else the only one.
func (d *Document) Model(name string) (Model, bool) {
	if name == "" && len(d.Models) == 1 {
		return d.Models[0], true
	} else if name == "" {
		name = DefaultModel
	}
	return Find(d.Models, name)
}
