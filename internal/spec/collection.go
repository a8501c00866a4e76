package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Collection is a set of documents that agents can draw on. The documents themselves are data, not configuration.
type Collection struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Language picks the stemmer and the stop words.
	Language string `json:"language,omitempty"`
	// EmbeddingModel names one of the models. With it, search is by meaning as well as by words.
	EmbeddingModel string `json:"embedding_model,omitempty"`
}

// Languages are the text search configurations that every supported PostgreSQL has. The first is the default.
var Languages = []string{
	"english", "simple", "arabic", "danish", "dutch", "finnish", "french", "german", "greek", "hindi", "hungarian",
	"indonesian", "italian", "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "turkish",
}

// Key implements item.
func (k *Collection) Key() string { return k.Name }

// SearchLanguage is the language, or the default one.
func (k *Collection) SearchLanguage() string { return cmp.Or(k.Language, Languages[0]) }

func (k *Collection) check(c checker) {
	c.name(k.Name)
	c.need(slices.Contains(Languages, k.SearchLanguage()), "language", "give one of %s", strings.Join(Languages, ", "))
	c.optionalReference("embedding_model", "models", k.EmbeddingModel)
}

func (a *Agent) checkKnowledge(c checker) {
	for i, name := range a.Knowledge {
		c.reference(fmt.Sprint("knowledge/", i), "collections", name)
	}
	if a.MustCite {
		c.need(len(a.Knowledge) > 0, "must_cite", "name a collection under knowledge, so that the agent has something to cite")
		c.need(a.Output == nil, "must_cite", "an agent with an output schema concludes with JSON, which has no place for citations")
	}
}

// Gathers reports whether a run starts by gathering evidence.
func (a *Agent) Gathers() bool { return len(a.Knowledge) > 0 || a.Memory }

// Samples are all the documents and memory that there are in a trial. They are read from the top
// level of its fixture.
type Samples struct {
	Documents []SampleDocument `json:"documents,omitempty"`
	// Memory maps subjects to facts about the requester.
	Memory map[string]string `json:"memory,omitempty"`
}

// A SampleDocument is a Markdown document of the requester's tenant.
type SampleDocument struct {
	Name string `json:"name"`
	// Collection, when empty, is whichever the agent draws on.
	Collection string            `json:"collection,omitempty"`
	Version    string            `json:"version,omitempty"`
	Roles      []string          `json:"roles,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Text       string            `json:"text"`
}
