package inboxpage

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bridle/internal/run"
	"bridle/internal/value"
	"bridle/web/ui"
)

// An origin says where a value came from, as far as the task's record shows.
type origin struct {
	words string
	tone  ui.Tone
	// excerpt is the text around the value, and beside holds the values that a result gave with it.
	excerpt string
	beside  []fact
}

type fact struct {
	name, text string
	marked     bool
}

// origins finds v in what the requester wrote and in the results before the approval, in any turn.
func (c Card) origins(v value.Value) (found []origin) {
	if c.State != run.Undecided && !c.InInbox { // a task's page may hold hundreds of settled cards
		return nil
	}
	text := plain(v)
	// True, false, null and nothing would match by chance.
	if _, isBool := v.(bool); !isBool && v != nil && text != "" {
		found = slices.Concat(c.inRequest(text), c.inResults(v))
		if len(found) == 0 {
			found = c.inResultTexts(text)
		}
	}
	if len(found) > 0 {
		return found
	} else if editor := c.editor(); editor != "" {
		return []origin{{words: "From the model or " + editor}}
	}
	return []origin{{words: "The model's own"}}
}

func (c Card) inRequest(text string) []origin {
	t := c.Run.Task()
	if strings.EqualFold(text, t.Requester.Email) {
		return []origin{{words: "The requester's own address", tone: ui.Good}}
	}
	var said []string
	for _, root := range t.Roots() {
		said = append(said, root.Brief)
		for _, entry := range root.Transcript {
			if entry.Source == run.FromRequester {
				said = append(said, entry.Text)
			}
		}
	}
	for _, a := range t.Approvals {
		if a.Type == run.KindQuestion && a.State == run.Accepted {
			said = append(said, a.Votes[0].Comment)
		}
	}
	for _, words := range slices.Backward(said) {
		if excerpt := around(words, text); excerpt != "" {
			return []origin{{words: "In the request", tone: ui.Good, excerpt: excerpt}}
		}
	}
	return nil
}

// results returns the calls that a tool had answered by the time of the approval, newest first. It leaves
// out those that were given v, since an echo proves nothing.
func (c Card) results(v value.Value) (calls []*run.Call) {
	for _, call := range slices.Backward(c.Run.Task().Calls) {
		if call.Intent != nil && call.Succeeded() && call.Result.Boundary == "" && !call.Ended.After(c.Opened) && !value.Contains(call.Evidence().Arguments, v) {
			calls = append(calls, call)
		}
	}
	return calls
}

func (c Card) inResults(v value.Value) []origin {
	for _, call := range c.results(v) {
		if result := call.Evidence().Result; value.Contains(result, v) {
			return []origin{{words: "Returned by " + call.Name, tone: ui.Info, beside: neighbours(result, v)}}
		}
	}
	return nil
}

// inResultTexts finds a value that the model picked out of prose, which anyone may have written.
func (c Card) inResultTexts(text string) []origin {
	for _, call := range c.results(text) {
		if excerpt := around(call.Result.Text, text); excerpt != "" {
			return []origin{{words: "Taken from text that " + call.Name + " returned", tone: ui.Warn, excerpt: excerpt}}
		}
	}
	return nil
}

// neighbours returns the simple members of the object in whole that holds v.
func neighbours(whole, v value.Value) (facts []fact) {
	const most = 8
	var inner []value.Value
	switch whole := whole.(type) {
	case value.Array:
		inner = whole
	case value.Object:
		holds := false
		for _, name := range slices.Sorted(maps.Keys(whole)) {
			member := whole[name]
			marked := value.Equal(member, v)
			if isComposite(member) {
				inner = append(inner, member)
			} else if marked && !holds || len(facts) < most {
				facts = append(facts, fact{name, value.Cut(plain(member), 120), marked})
			}
			holds = holds || marked
		}
		if holds {
			return facts
		}
	}
	if i := slices.IndexFunc(inner, func(part value.Value) bool { return value.Contains(part, v) }); i >= 0 {
		return neighbours(inner[i], v)
	}
	return nil
}

// around returns the words about part, where it stands in text by itself: 10 is not in 100, nor in 10.5.
func around(text, part string) string {
	const reach = 60
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return ""
		}
		start, end := from+i, from+i+len(part)
		before, _ := utf8.DecodeLastRuneInString(trimJoiner(text[:start], strings.TrimSuffix))
		after, _ := utf8.DecodeRuneInString(trimJoiner(text[end:], strings.TrimPrefix))
		if from = start + 1; inWord(before) || inWord(after) {
			continue
		}
		lead := strings.ToValidUTF8(text[max(0, start-reach):start], "")
		if start > reach {
			lead = "…" + lead
		}
		return lead + value.Cut(part, 200) + value.Cut(text[end:], reach)
	}
}

// trimJoiner drops a mark that can stand inside a number, a name or an address.
func trimJoiner(text string, trim func(string, string) string) string {
	for _, mark := range []string{".", ",", "-", "_", "@"} {
		if trimmed := trim(text, mark); trimmed != text {
			return trimmed
		}
	}
	return text
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isComposite(v value.Value) bool {
	_, isArray := v.(value.Array)
	_, isObject := v.(value.Object)
	return isArray || isObject
}

// plain is a text as it is, and any other value as JSON.
func plain(v value.Value) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(value.Encode(v))
}
