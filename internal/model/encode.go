package model

import (
	"bytes"
	"cmp"
	"strconv"

	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// An Encoder writes one run's requests. It encodes only the messages that are new since the last.
type Encoder struct {
	form     form
	messages []prompt.Message
	// ends holds where each message ends in body.
	ends []int
	body []byte

	offers []run.Offer
	json   bool
	tail   []byte
}

// A form is all of a model's settings that shape a request.
type form struct {
	model  spec.Model
	preset spec.Preset
	mark   []byte
}

func (f *form) suits(m *spec.Model) bool {
	old := &f.model
	return f.mark != nil && old.BaseURL == m.BaseURL && old.Model == m.Model && old.API == m.API && old.Preset == m.Preset &&
		old.MaxOutputTokens == m.MaxOutputTokens && bytes.Equal(old.Parameters, m.Parameters)
}

// Encode returns the body of a request. Later calls leave it untouched.
func (e *Encoder) Encode(m spec.Model, p prompt.Prompt) []byte {
	if !e.form.suits(&m) {
		*e = Encoder{form: form{m, m.Provider(), mark(m)}}
	}
	kept := 0
	for kept < min(len(e.messages), len(p.Messages)) && e.messages[kept] == p.Messages[kept] {
		kept++
	}
	if e.tail == nil || e.json != p.JSON || len(e.offers) != len(p.Tools) || len(p.Tools) > 0 && &e.offers[0] != &p.Tools[0] {
		e.offers, e.json, e.tail = p.Tools, p.JSON, e.form.tail(p)
	}
	var head []byte
	if kept > 0 {
		head = e.body[:e.ends[kept-1]]
	} else {
		head = e.form.head()
	}
	size := len(head) + len(e.tail)
	for _, message := range p.Messages[kept:] {
		size += len(message.Text) + len(message.Text)/4 + 256
	}
	body := append(make([]byte, 0, size), head...)
	e.ends = e.ends[:kept]
	for _, message := range p.Messages[kept:] {
		if m.API == spec.Responses {
			body = e.form.appendItems(body, message)
		} else {
			body = e.form.appendMessage(body, message)
		}
		e.ends = append(e.ends, len(body))
	}
	e.messages, e.body = p.Messages, append(body, e.tail...)
	e.tail = e.body[len(body):] // one copy is enough
	return e.body
}

// head is all that comes before the first message.
func (f *form) head() []byte {
	out := append(member(nil, `{"model":`, f.model.Model), `,"stream":true`...)
	limit, list := cmp.Or(f.preset.OutputLimit, "max_tokens"), `,"messages":[`
	if f.model.API == spec.Responses {
		// Bridle keeps the conversation, so the provider need not.
		out, limit, list = append(out, `,"store":false`...), "max_output_tokens", `,"input":[`
	} else if !f.preset.NoStreamOptions {
		out = append(out, `,"stream_options":{"include_usage":true}`...)
	}
	if f.model.MaxOutputTokens > 0 {
		out = strconv.AppendInt(append(member(out, ",", limit), ':'), int64(f.model.MaxOutputTokens), 10)
	}
	if parameters, _ := value.ParseObject(f.model.Parameters); len(parameters) > 0 {
		members := value.Encode(parameters)
		out = append(append(out, ','), members[1:len(members)-1]...)
	}
	return append(out, list...)
}

// tail is all that comes after the last message.
func (f *form) tail(p prompt.Prompt) []byte {
	opening, closing, format := `{"type":"function","function":{"name":`, "}}", `],"response_format":{"type":"json_object"}}`
	if f.model.API == spec.Responses {
		// That API is strict unless told otherwise, and then makes every parameter required.
		opening, closing, format = `{"type":"function","strict":false,"name":`, "}", `],"text":{"format":{"type":"json_object"}}}`
	}
	if len(p.Tools) == 0 && p.JSON && f.preset.JSONMode { // several servers refuse it beside tools
		return []byte(format)
	} else if len(p.Tools) == 0 {
		return []byte("]}")
	}
	out := []byte(`],"tools":[`)
	for _, offer := range p.Tools {
		if f.preset.Grammar {
			offer.Parameters = tool.ForGrammar(offer.Parameters)
		}
		out = member(member(next(out), opening, offer.Name), `,"description":`, offer.Description)
		out = append(append(append(out, `,"parameters":`...), offer.Parameters...), closing...)
	}
	return append(out, "]}"...)
}

// next makes room for an element of the array that out is in.
func next(out []byte) []byte {
	if out[len(out)-1] == '[' {
		return out
	}
	return append(out, ',')
}

func member(out []byte, opening, text string) []byte {
	return value.AppendQuoted(append(out, opening...), text)
}
