package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"bridle/internal/value"
)

// A Model is a server, and a model on it.
type Model struct {
	Name string `json:"name"`
	// Preset names a provider, and fills in its address and API.
	Preset  string `json:"preset,omitempty"`
	BaseURL string `json:"base_url"`
	API     API    `json:"api,omitempty"`
	Model   string `json:"model"`
	// APIKey is kept when left out, unless the address changes. NoKey removes it.
	APIKey          Secret `json:"api_key,omitempty"`
	ContextTokens   int    `json:"context_tokens,omitzero"`
	MaxOutputTokens int    `json:"max_output_tokens,omitzero"`
	MaxTools        int    `json:"max_tools,omitzero"`
	// Images says whether it is sent images. Left out, its provider decides.
	Images *bool `json:"images,omitzero"`
	// Effort is how hard the model thinks. Each API takes it under a name of its own.
	Effort Effort `json:"effort,omitempty"`
	// Parameters is an object whose members go into every request, such as temperature.
	Parameters jsontext.Value `json:"parameters,omitzero"`
	Prices     Prices         `json:"prices,omitzero"`
	// Fallback names the model that takes over a run when this one is given up on.
	Fallback string `json:"fallback,omitempty"`
	// MaxConcurrent bounds the requests in flight, from all nodes together.
	MaxConcurrent int `json:"max_concurrent,omitzero"`
	// IdleTimeout bounds the wait for each part of a reply.
	IdleTimeout Duration `json:"idle_timeout,omitzero"`
}

// An API is what a model's server speaks. The zero API is Chat.
type API string

// The APIs.
const (
	Chat      API = "chat"
	Responses API = "responses"
	Anthropic API = "anthropic"
)

// An Effort is one of Efforts. The zero Effort leaves it to the model.
type Effort string

// Efforts lists the levels, from the least. Few models have all of them.
var Efforts = []Effort{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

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
		return cmp.Or(m.Provider().Window, 128_000)
	}
	return m.ContextTokens
}

// ToolLimit is the most tools that one request may offer.
func (m *Model) ToolLimit() int { return cmp.Or(m.MaxTools, m.Provider().MaxTools, 128) }

// Patience is how long a reply may stay silent.
func (m *Model) Patience() time.Duration { return m.IdleTimeout.Or(2 * time.Minute) }

func (m *Model) secrets(visit secretVisitor) { m.APIKey = visit(apiKeyField, m.BaseURL, m.APIKey) }

// ownParameters are the members of a request that Bridle writes, or whose effect it could not read.
var ownParameters = []string{
	"model", "messages", "input", "instructions", "tools", "stream", "stream_options", "n", "store", "background",
	"previous_response_id", "conversation", "response_format", "text", "max_tokens", "max_completion_tokens", "max_output_tokens",
}

func (m *Model) check(c checker) {
	c.name(m.Name)
	m.takePreset(c)
	c.webAddress("base_url", m.BaseURL)
	c.need(m.API == "" || m.API == Chat || m.API == Responses || m.API == Anthropic, "api", "give chat, responses or anthropic")
	c.need(m.Model != "", "model", "give the model's name on that server")
	c.need(httpguts.ValidHeaderFieldValue(string(m.APIKey)), apiKeyField, "a key cannot hold a line break or a control character")
	c.need(m.ContextTokens == 0 || m.ContextTokens >= 1000, "context_tokens", "give at least 1000")
	c.need(m.MaxOutputTokens >= 0 && m.MaxOutputTokens < m.Window(), "max_output_tokens", "give a positive number below the context size")
	c.need(m.MaxTools == 0 || m.MaxTools >= 16, "max_tools", "give at least 16")
	c.need(m.MaxConcurrent >= 0, "max_concurrent", "give a positive number")
	c.need(m.Effort == "" || slices.Contains(Efforts, m.Effort), "effort", "give none, minimal, low, medium, high, xhigh or max")
	m.Prices.check(c)
	if m.Parameters != nil {
		parameters, err := value.ParseObject(m.Parameters)
		c.need(err == nil, "parameters", "give names with their values, such as temperature: 0.2")
		for _, name := range ownParameters {
			_, given := parameters[name]
			c.need(!given, "parameters/"+name, "Bridle sets %s itself", name)
		}
		c.need(m.API != Anthropic || parameters["system"] == nil, "parameters/system", "Bridle sets system itself")
	}
	m.checkFallback(c)
}

// takePreset writes the preset's address and API into the revision, so that a later release can
// never send a stored key elsewhere, nor change the API of a model that nobody has touched.
func (m *Model) takePreset(c checker) {
	if m.Preset == "" || !c.applied() {
		return
	}
	preset := m.Provider()
	m.BaseURL = cmp.Or(m.BaseURL, preset.BaseURL)
	m.API = cmp.Or(m.API, m.usualAPI())
	if preset.Name == "" {
		var names []string
		for _, known := range Presets {
			names = append(names, known.Name)
		}
		c.fail("preset", "give one of %s", strings.Join(names, ", "))
	}
}

func (m *Model) checkFallback(c checker) {
	c.optionalReference("fallback", "models", m.Fallback)
	models := c.config.Document.Models
	next := *m
	for range models {
		if next, _ = Find(models, next.Fallback); next.Name == m.Name && m.Name != "" {
			c.fail("fallback", "the fallbacks lead back to %q", m.Name)
			return
		}
	}
}

// Model finds a model by name. Without a name it is the default one, or else the first, so that adding another leaves no agent without.
func (d *Document) Model(name string) (Model, bool) {
	m, found := Find(d.Models, cmp.Or(name, DefaultModel))
	if !found && name == "" && len(d.Models) > 0 {
		return d.Models[0], true
	}
	return m, found
}
