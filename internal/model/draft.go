package model

import (
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/run"
	"bridle/internal/value"
)

// A Draft is a reply as far as it has come. A wire's Reader fills it in.
type Draft struct {
	// Offers are the tools that the request listed.
	Offers []run.Offer
	// Text is added to through Say.
	Text, Reasoning strings.Builder
	Calls           []*CallDraft
	// SendBack holds what the message must carry when it goes back to the same model.
	SendBack value.Object
	Usage    run.Usage
	// Finish is the server's reason for ending, without which the reply is incomplete. Done means that nothing more will come.
	Finish string
	Done   bool

	onText func(string)
	// shown is how much of Text has gone to onText, or been held back as reasoning.
	shown int
}

// Complete reports whether nothing says that the reply was cut or failed.
func (d *Draft) Complete() bool { return endingOf(d.Finish) == complete }

// size is about how many bytes the model has written.
func (d *Draft) size() int {
	size := d.Text.Len() + d.Reasoning.Len()
	for _, c := range d.Calls {
		size += len(c.Name) + c.Arguments.Len()
	}
	return size
}

// A CallDraft is a call as far as it has come.
type CallDraft struct {
	// Index is the label by which the server's later fragments name it.
	Index, ID, Name string
	Arguments       strings.Builder
	SendBack        value.Object
}

// IsSet reports whether a member that reports an error holds one.
func IsSet(member gjson.Result) bool {
	return member.Str != "" || member.IsObject() && len(member.Map()) > 0
}

// Count reads the usage of OpenAI's APIs, under any of the names that servers give it.
func (d *Draft) Count(usage gjson.Result) {
	d.Usage = run.Usage{}
	total, written := 0, 0
	for key, member := range usage.ForEach {
		n := Tokens(member)
		switch key.Str {
		case "prompt_tokens", "input_tokens":
			d.Usage.Input = n
		case "completion_tokens", "output_tokens":
			d.Usage.Output = n
		case "total_tokens":
			total = n
		case "prompt_tokens_details", "input_tokens_details":
			d.Usage.Cached = max(d.Usage.Cached, Tokens(member.Get("cached_tokens")))
			written = Tokens(member.Get("cache_write_tokens"))
		case "prompt_cache_hit_tokens":
			d.Usage.Cached = n
		case "cost": // OpenRouter's own figure, which is only its fee when the key for the model is the customer's
			if usage.Get("is_byok").Bool() {
				member.Num += usage.Get("cost_details.upstream_inference_cost").Num
			}
			d.Usage.Cost = min(max(0, member.Num), 1e6)
		}
	}
	// Gemini counts its thinking only in the total.
	d.Usage.Cached, d.Usage.Output = min(d.Usage.Cached, d.Usage.Input), max(d.Usage.Output, total-d.Usage.Input)
	d.Usage.CacheWritten = min(written, d.Usage.Input-d.Usage.Cached)
}

// Tokens bounds a count, so that no sum of them overflows and slips under a budget.
func Tokens(count gjson.Result) int { return int(min(max(0, count.Float()), 1e9)) }

// Say adds to the text, and shows it unless it is, or may yet be, a leading <think> block.
func (d *Draft) Say(fragment string) {
	if d.Text.WriteString(fragment); d.onText == nil {
		return
	}
	text := d.Text.String()
	if d.shown == 0 {
		start := strings.TrimLeft(text, blank)
		if strings.HasPrefix(openThought, start) {
			return
		} else if strings.HasPrefix(start, openThought) {
			from := max(0, len(text)-len(fragment)-len(closeThought))
			end := strings.Index(text[from:], closeThought)
			if end < 0 {
				return
			}
			d.shown = from + end + len(closeThought)
		}
	}
	d.onText(text[d.shown:])
	d.shown = len(text)
}

// ArgumentText takes arguments that were sent as a text or as an object.
func ArgumentText(arguments gjson.Result) string {
	if arguments.Type == gjson.String || arguments.Type == gjson.Null {
		return arguments.Str
	}
	return arguments.Raw
}

// Whole reports whether the arguments are complete.
func (c *CallDraft) Whole() bool { return c.Arguments.Len() > 0 && value.IsJSON(c.Arguments.String()) }
