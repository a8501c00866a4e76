package spec

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var suiteName = regexp.MustCompile(`^[\pL\pN_-]+$`)

// ValidSuite reports whether a name can be that of a suite or a draft.
func ValidSuite(name string) bool {
	return utf8.RuneCountInString(name) <= 64 && suiteName.MatchString(name)
}

// Behaviour returns a digest of what decides how an agent acts: its own settings, its model, its
// tools and skills, and the same of every agent that it can start.
func (c *Config) Behaviour(agent string) []byte {
	hash := sha256.New()
	add := func(parts ...any) {
		if err := json.MarshalWrite(hash, parts, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			panic(fmt.Sprint("a configuration does not survive JSON: ", err))
		}
	}
	for names, i := []string{agent}, 0; i < len(names); i++ {
		agent := c.Agent(names[i])
		if agent == nil {
			continue
		}
		settings := agent.Agent
		settings.RequireSuite, settings.DeliverTo, settings.Model = "", nil, ""
		model, _ := c.Document.Model(agent.Model)
		model.APIKey, model.MaxConcurrent, model.Prices = "", 0, Prices{}
		add(settings, model)
		for _, t := range agent.Catalogue {
			shape, _ := Find(c.Document.Tools, t.Shape)
			add(t.Name, t.SourceName(), t.Description, string(t.Source.InputSchema), string(t.Source.OutputSchema), t.Effect, shape, c.Listings[t.Server].Instructions)
		}
		for _, skill := range c.SkillsOf(agent) {
			add(skill)
		}
		others := slices.Concat(agent.Stages...)
		for _, delegate := range agent.Delegates {
			others = append(others, delegate.Name)
		}
		for _, other := range others {
			if !slices.Contains(names, other) {
				names = append(names, other)
			}
		}
	}
	return hash.Sum(nil)
}

// UseModel puts every agent on one model, main included, and lets no fallback answer in its place.
func (d *Document) UseModel(name string) {
	d.nameModel(name)
	for i := range d.Agents {
		d.Agents[i].Model = name
	}
	for i := range d.Models {
		d.Models[i].Fallback = ""
	}
}

// HoldsSecret reports whether d has a secret's value, rather than its marker.
func (d *Document) HoldsSecret() (holds bool) {
	d.rewriteSecrets(func(_ string, s Secret) Secret {
		holds = holds || s.isValue()
		return s
	})
	return holds
}
