package tool

import (
	"fmt"
	"regexp"
	"strings"

	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// Tokens estimates what a model is charged for the texts, at four bytes a token.
func Tokens(texts ...string) int { return TokensIn(len(strings.Join(texts, ""))) }

// TokensIn is Tokens for so many bytes.
func TokensIn(size int) int { return (size + 3) / 4 }

// Tokens estimates what the tool adds to each request that offers it.
func (t *Tool) Tokens() int { return Tokens(t.Name, t.Description, string(t.Parameters)) }

const largeResultTokens = 2000

var reachesOut = regexp.MustCompile(`(?i)(^|[^a-z])(fetch|web|http|browse|navigate|crawl|scrape|download|internet|dns|ping)`)

// Advice says what an admin may want to change, given a result that the model would read.
func (t *Tool) Advice(result string) (advice []string) {
	if strings.TrimSpace(t.Description) == "" {
		advice = append(advice, "It has no description, so a model must guess what it does.")
	}
	var bare []string
	properties := value.ObjectOf(t.shownSchema()["properties"])
	for _, name := range value.Keys(properties) {
		if shown := value.ObjectOf(properties[name]); shown["description"] == nil && shown["enum"] == nil {
			bare = append(bare, name)
		}
	}
	if bare != nil {
		advice = append(advice, "These arguments have no description: "+value.Cut(strings.Join(bare, ", "), 200)+".")
	}
	if tokens := Tokens(result); tokens > largeResultTokens {
		advice = append(advice, fmt.Sprintf("This result is about %d tokens, and every later request of the run repeats it. Keep only what the agent needs, with jq.", tokens))
	}
	switch {
	case t.Effect == Write && t.Source.Annotations.ReadOnly:
		advice = append(advice, "Its server says that it only reads. It counts as a write until you set its effect.")
	case t.Effect != Read || t.Server == Builtin:
	case t.Outbound && t.TakesAddress():
		advice = append(advice, "It takes an address, so it counts as outbound: no standing grant covers it.")
	case !t.Outbound && t.TakesAddress():
		advice = append(advice, "It takes an address but is marked as not outbound. If it connects there, a model can carry data out unasked.")
	case !t.Outbound && len(properties) > 0 && reachesOut.MatchString(t.Source.Name+" "+t.Source.Description):
		advice = append(advice, "It looks as if it reaches the internet. If its arguments can carry data out, mark it as outbound.")
	}
	return advice
}

func (t *Tool) shownSchema() value.Object { return value.ObjectOf(value.OfText(string(t.Parameters))) }

// Example returns arguments in the right form, for a person to fill in.
func (t *Tool) Example() string { return string(value.Encode(schema.Example(t.shownSchema()))) }

// ParameterList lists the arguments that a model is shown.
func (t *Tool) ParameterList() []schema.Parameter { return schema.Parameters(t.shownSchema()) }
