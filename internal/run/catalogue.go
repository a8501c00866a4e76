package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/plan"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// longestCatalogue bounds the tools' descriptions in a request, however large the window.
const longestCatalogue = 120 << 10

// CatalogueRoom is how many bytes of a request may describe tools.
func (r *Run) CatalogueRoom(agent *spec.CompiledAgent) int {
	return min(longestCatalogue, r.Room(agent)/2)
}

// Indexed reports whether the agent has too many tools to describe at once, so that it gets an index
// and asks for the ones it needs.
func (r *Run) Indexed(agent *spec.CompiledAgent) bool {
	return agent.CatalogueBytes > r.CatalogueRoom(agent) || len(agent.Preapproved) > 0 && len(agent.Catalogue) > agent.MostTools-len(controls)-1
}

// Describe words a tool in full, for a model that plans with it.
func Describe(t *tool.Tool) string {
	return fmt.Sprintf("- %s (%s): %s\n  input: %s\n", t.Name, Traits(t), t.Description, t.Parameters)
}

// Traits words a tool's effect.
func Traits(t *tool.Tool) string {
	if t.Outbound {
		return "read, outbound: hold its address with a limit"
	}
	return string(t.Effect)
}

// Described records which tools a model has asked about. When its grant has too many
// tools to list in a request, those are the ones listed.
type Described struct {
	Tools []string `json:"tools"`
}

func (e *Described) apply(_ *Task, r *Run) {
	const kept = 24
	r.Described = slices.Concat(r.Described, e.Tools)
	r.Described = r.Described[max(0, len(r.Described)-kept):]
	r.Descriptions++
}

// OffersTool reports whether an acting model is offered t.
func (r *Run) OffersTool(t *tool.Tool, agent *spec.CompiledAgent) bool {
	return r.looksFirst && (!r.Indexed(agent) || slices.Contains(r.Described, t.Name)) ||
		slices.ContainsFunc(r.Grant, func(s plan.Step) bool { return s.Tool == t.Name && !s.Standing })
}

const mostDescribed = 8

var describeTools = &control{
	Offer: Offer{"describe_tools", "Get the descriptions and inputs of tools, by name or by searching. This calls none of them.",
		jsontext.Value(`{"type":"object","properties":{"names":{"type":"array","items":{"type":"string"}},"query":{"type":"string","description":"A few words."}}}`)},
	planning: (*Run).Indexed, acting: (*Run).Indexed,
	shares: true,
	handle: func(c *Call, f Facts) (Append, error) {
		var args struct {
			Names []string `json:"names"`
			Query string   `json:"query"`
		}
		if err := json.Unmarshal(c.Args(), &args); err != nil || len(args.Names) == 0 && args.Query == "" || len(args.Query) > 500 {
			return nil, errors.New("give names as a list of texts, or query as a few words")
		}
		agent := f.Agent(c.Run)
		var found []*tool.Tool
		for _, name := range args.Names {
			if t := agent.Tool(name); t != nil {
				found = append(found, t)
			}
		}
		found = append(found, searchTools(agent.Catalogue, args.Query)...)
		if len(found) == 0 {
			return Append{c.answer("No tool matches. Try other words.")}, nil
		}
		described, text := &Described{}, ""
		for _, t := range found[:min(len(found), max(mostDescribed, len(args.Names)))] {
			described.Tools, text = append(described.Tools, t.Name), text+Describe(t)
		}
		return Append{c.Run.record(described), c.answer(text)}, nil
	},
}

// searchTools ranks tools by the words that they share with the query. A rare word counts for more,
// and one in the name double.
func searchTools(catalogue []*tool.Tool, query string) []*tool.Tool {
	scores := map[*tool.Tool]float64{}
	for _, word := range strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return strings.ContainsRune(" _-,.", r) }) {
		word = cmp.Or(strings.TrimSuffix(word, "s"), word)
		hits := map[*tool.Tool]float64{}
		for _, t := range catalogue {
			if strings.Contains(strings.ToLower(t.Name), word) {
				hits[t] = 2
			} else if strings.Contains(strings.ToLower(t.Description), word) {
				hits[t] = 1
			}
		}
		for t, weight := range hits {
			scores[t] += weight / float64(len(hits))
		}
	}
	found := slices.DeleteFunc(slices.Clone(catalogue), func(t *tool.Tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(found, func(a, b *tool.Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}
