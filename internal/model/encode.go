package model

import (
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// An Encoder writes one run's requests. It encodes only the messages that are new since the last.
type Encoder struct {
	model    string
	messages []prompt.Message
	// ends holds where each message ends in body.
	ends []int
	body []byte

	offers []run.Offer
	tail   []byte
}

// Encode returns the body of a request. Later calls leave it untouched.
func (e *Encoder) Encode(m spec.Model, p prompt.Prompt) []byte {
	kept := 0
	for e.model == m.Name && kept < min(len(e.messages), len(p.Messages)) && e.messages[kept] == p.Messages[kept] {
		kept++
	}
	if e.tail == nil || len(e.offers) != len(p.Tools) || len(p.Tools) > 0 && &e.offers[0] != &p.Tools[0] {
		e.offers, e.tail = p.Tools, encodeTail(p.Tools)
	}
	var head []byte
	if kept > 0 {
		head = e.body[:e.ends[kept-1]]
	} else {
		head = append(value.AppendQuoted([]byte(`{"model":`), m.Model), `,"stream":true,"stream_options":{"include_usage":true},"messages":[`...)
	}
	size := len(head) + len(e.tail)
	for _, message := range p.Messages[kept:] {
		size += len(message.Text) + len(message.Text)/4 + 256
	}
	body := append(make([]byte, 0, size), head...)
	e.ends = e.ends[:kept]
	for i, message := range p.Messages[kept:] {
		body = appendMessage(comma(body, kept+i), message, m.Name)
		e.ends = append(e.ends, len(body))
	}
	e.model, e.messages, e.body = m.Name, p.Messages, append(body, e.tail...)
	return e.body
}

func comma(out []byte, i int) []byte {
	if i == 0 {
		return out
	}
	return append(out, ',')
}

func member(out []byte, opening, text string) []byte {
	return value.AppendQuoted(append(out, opening...), text)
}

func appendMessage(out []byte, m prompt.Message, model string) []byte {
	out = member(out, `{"role":`, string(m.Role))
	if m.Role == prompt.Tool {
		out = member(out, `,"tool_call_id":`, m.CallID)
	}
	if m.Text != "" {
		out = member(out, `,"content":`, m.Text)
	} else {
		out = append(out, `,"content":null`...)
	}
	if m.Entry == nil {
		return append(out, '}')
	}
	// Reasoning and signatures mean nothing to another server, and some refuse them.
	own := m.Entry.Request.Model == model
	if len(m.Entry.Calls) > 0 {
		out = append(out, `,"tool_calls":[`...)
		for i, c := range m.Entry.Calls {
			out = member(comma(out, i), `{"id":`, c.ID)
			out = member(out, `,"type":"function","function":{"name":`, c.Name)
			out = append(member(out, `,"arguments":`, string(c.Arguments)), '}')
			out = closeWith(out, c.SendBack, own)
		}
		out = append(out, ']')
	}
	return closeWith(out, m.Entry.Reply.SendBack, own)
}

// closeWith ends an object, after the members of extra if they are wanted.
func closeWith(out []byte, extra jsontext.Value, wanted bool) []byte {
	if !wanted || len(extra) <= len("{}") {
		return append(out, '}')
	}
	return append(append(out, ','), extra[1:]...)
}

func encodeTail(offers []run.Offer) []byte {
	if len(offers) == 0 {
		return []byte("]}")
	}
	out := []byte(`],"tools":[`)
	for i, offer := range offers {
		out = member(comma(out, i), `{"type":"function","function":{"name":`, offer.Name)
		out = member(out, `,"description":`, offer.Description)
		out = append(append(append(out, `,"parameters":`...), offer.Parameters...), "}}"...)
	}
	return append(out, "]}"...)
}
