package model

import (
	"bytes"
	"maps"
	"slices"
	"unique"

	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/splice"
	"bridle/internal/value"
)

// An Encoder writes one run's requests. It encodes only the messages that are new since the last.
type Encoder struct {
	wires    Wires
	form     Form
	messages []prompt.Message
	// body has the head, a section for each message, and the tail. It has no breakpoints.
	body splice.Body
	// marks holds, for Claude, the mark before each message and after the last.
	marks []mark

	offers []run.Offer
	json   bool
	// The runs of one agent share these two sections, for as long as any holds their handles.
	system, tail unique.Handle[string]
}

// NewEncoder returns an Encoder that has written nothing.
func (c *Client) NewEncoder() *Encoder { return &Encoder{wires: c.wires} }

func (f *Form) suits(m *spec.Model) bool {
	old := &f.Model
	return old.BaseURL == m.BaseURL && old.Model == m.Model && old.API == m.API && old.Preset == m.Preset &&
		old.MaxOutputTokens == m.MaxOutputTokens && old.ContextTokens == m.ContextTokens && old.Effort == m.Effort && bytes.Equal(old.Parameters, m.Parameters)
}

// Encode returns a request. Later calls leave its body untouched.
func (e *Encoder) Encode(m spec.Model, p prompt.Prompt) *Request {
	wire := e.wires.of(m)
	if e.body == nil || !e.form.suits(&m) {
		*e = Encoder{wires: e.wires, form: Form{Model: m, Preset: m.Provider(), mark: markOf(m), firstUse: map[string]int{}}}
		e.body = splice.Body{string(wire.Head(&e.form))}
	}
	e.setTail(wire, p)
	kept := e.keep(p.Messages)
	body := append(make(splice.Body, 0, len(p.Messages)+2), e.body[:1+kept]...)
	for _, message := range p.Messages[kept:] {
		body = append(body, e.section(body, wire, message))
	}
	e.messages, e.body = p.Messages, append(body, e.tail.Value())
	request := &Request{Model: m, Body: e.body, Offers: p.Tools, ImageWeight: p.ImageWeight, mark: e.form.mark}
	if e.form.Preset.Claude {
		request.Body = e.withBreakpoints(wire)
	}
	return request
}

func (e *Encoder) setTail(wire Wire, p prompt.Prompt) {
	if e.tail != (unique.Handle[string]{}) && e.json == p.JSON && len(e.offers) == len(p.Tools) && (len(p.Tools) == 0 || &e.offers[0] == &p.Tools[0]) {
		return
	}
	tail := wire.Tail(&e.form, p)
	e.offers, e.json, e.tail = p.Tools, p.JSON, unique.Make(string(tail))
	if e.form.Preset.Claude { // the tools come first in what it reads
		e.messages, e.marks = nil, []mark{markOf(e.form.Model).after(tail)}
	}
}

// keep goes back to the end of the messages that are as they were, and returns how many those are.
func (e *Encoder) keep(messages []prompt.Message) (kept int) {
	f := &e.form
	f.After, f.turn = "", 0
	for ; kept < min(len(e.messages), len(messages)) && e.messages[kept].Equal(messages[kept]); kept++ {
		if f.After = messages[kept].Role; f.After == prompt.Assistant {
			f.turn = kept
		}
	}
	if kept < len(e.body)-2 {
		maps.DeleteFunc(f.firstUse, func(_ string, turn int) bool { return turn >= kept })
	}
	if f.Preset.Claude {
		e.marks, f.mark = e.marks[:kept+1], e.marks[kept]
	}
	return kept
}

// section encodes the message that follows those in body.
func (e *Encoder) section(body splice.Body, wire Wire, message prompt.Message) string {
	f, buffer := &e.form, value.BorrowBuffer()
	defer buffer.Return()
	if message.Role == prompt.Assistant {
		f.turn = len(body) - 1
	}
	out := wire.AppendMessage(append(buffer[:0], body.LastByte()), f, message)[1:] // that byte tells whether a comma is due
	if f.After = message.Role; f.Preset.Claude {
		f.mark = f.mark.after(out)
		e.marks = append(e.marks, f.mark)
	}
	if message.Role == prompt.System {
		e.system = unique.Make(string(out))
		return e.system.Value()
	}
	return string(out)
}

const (
	breakpoint = `,"cache_control":{"type":"ephemeral"}`
	// nearby is how many messages surely lie within the 20 blocks in which Claude seeks the last request's breakpoint.
	nearby = 4
)

// withBreakpoints returns the body with the cache asked for twice: after the system message, for all of an
// agent's tasks, and after the last, for this run's next request. A long turn repeats the last request's.
func (e *Encoder) withBreakpoints(wire Wire) splice.Body {
	last := len(e.messages) - 1
	after := []int{last, 0}
	if e.form.turn > 0 && last-e.form.turn > nearby {
		after = []int{last, e.form.turn - 1, 0}
	}
	body := slices.Clone(e.body)
	for _, i := range slices.Compact(after) {
		section := body[1+i]
		if at := wire.Breakpoint(section); at >= 0 {
			body = slices.Replace(body, 1+i, 2+i, section[:at], breakpoint, section[at:])
		}
	}
	return body
}
