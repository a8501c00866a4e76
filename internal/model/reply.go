package model

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// MaxCalls bounds the calls of one reply.
const MaxCalls = 256

const openThought, closeThought, blank = "<think>", "</think>", " \t\r\n"

// reply returns what the chunks add up to, or why nothing of them may be used.
func (d *Draft) reply(request *Request) (*run.Replied, error) {
	thought, text := splitThinking(value.Valid(d.Text.String()))
	reply := &run.Replied{Text: text, Reasoning: value.Valid(d.Reasoning.String()) + thought, CutOff: endingOf(d.Finish) == cutOff, Usage: d.spent(request)}
	d.Calls = slices.DeleteFunc(d.Calls, func(c *CallDraft) bool { return c.ID+c.Name == "" && c.Arguments.Len() == 0 })
	if written := callsInText(text, request.Offers); len(d.Calls) == 0 && written != nil {
		d.Calls, reply.Text = written, ""
	}
	switch {
	case d.Finish == "":
		return nil, retryable("the stream ended before the reply was complete")
	case endingOf(d.Finish) == brokenOff:
		return nil, retryable("the server ended the reply early, giving the reason %.80q", d.Finish)
	case endingOf(d.Finish) == filtered:
		return nil, &run.ModelError{Cause: fmt.Sprintf("the provider's content filter stopped the reply (%.80s)", d.Finish)}
	case reply.CutOff && (len(d.Calls) > 0 || strings.HasPrefix(text, openCall)):
		return nil, &run.ModelError{Cause: "the reply reached the model's output limit in the middle of its tool calls"}
	case len(d.Calls) > MaxCalls:
		return nil, retryable("the reply makes more than %d calls", MaxCalls)
	}
	for _, parts := range d.Calls {
		call, err := parts.call(reply.Calls, request.mark)
		if err != nil {
			return nil, err
		}
		reply.Calls = append(reply.Calls, call)
	}
	reply.SendBack = request.mark.address(d.SendBack)
	return reply, nil
}

// spent returns what the reply has cost so far: by the server's count, or else by its size.
func (d *Draft) spent(request *Request) run.Usage {
	usage := d.Usage
	if usage.Tokens() == 0 {
		usage = run.Usage{Input: (request.Body.Size() + request.ImageWeight) / 4, Output: d.size() / 4, Estimated: true}
	} else if d.Finish == "" && usage.Output < d.size()/4 { // Claude counts its input first, and its output last
		usage.Output, usage.Estimated = d.size()/4, true
	}
	if prices := request.Model.Prices; prices != (spec.Prices{}) {
		usage.Cost = prices.Cost(usage.Input, usage.Cached, usage.CacheWritten, usage.Output)
	}
	return usage
}

// splitThinking takes a leading <think> block off the text. One that never closes is all reasoning.
func splitThinking(text string) (thought, visible string) {
	rest, thinks := strings.CutPrefix(strings.TrimLeft(text, blank), openThought)
	if !thinks {
		return "", text
	}
	thought, visible, _ = strings.Cut(rest, closeThought)
	return strings.TrimSpace(thought), strings.TrimLeft(visible, "\r\n")
}

func (c *CallDraft) call(earlier []run.Proposed, k mark) (run.Proposed, error) {
	arguments := strings.TrimSpace(c.Arguments.String())
	if parsed := gjson.Parse(arguments); parsed.Type == gjson.String && value.IsJSON(arguments) { // encoded twice
		arguments = strings.TrimSpace(parsed.Str)
	}
	if arguments == "" || arguments == "null" {
		arguments = "{}"
	}
	if arguments[0] != '{' || !value.IsJSON(arguments) || c.Name == "" {
		failure := retryable("a call to %.80q has no name, or arguments that are not a JSON object", c.Name)
		failure.BadCall = true
		return run.Proposed{}, failure
	}
	// Without the copies, these would keep the whole event that they came in.
	call := run.Proposed{ID: strings.Clone(value.Valid(c.ID)), Name: strings.Clone(value.Valid(c.Name)), Arguments: value.Bytes(arguments)}
	if call.ID == "" || slices.ContainsFunc(earlier, func(other run.Proposed) bool { return other.ID == call.ID }) {
		call.ID = rand.Text()[:9] // the form that Mistral requires
	}
	call.SendBack = k.address(c.SendBack)
	return call, nil
}
