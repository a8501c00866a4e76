package model

import (
	"cmp"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// A Wire is one API that model servers speak. A request is its head, then each message, then its tail.
type Wire interface {
	// Path is where requests go, below the model's address.
	Path() string
	// Header holds what the API wants of every request, the key among it.
	Header(m spec.Model) map[string]string
	Head(f *Form) []byte
	AppendMessage(out []byte, f *Form, m prompt.Message) []byte
	Tail(f *Form, p prompt.Prompt) []byte
	// Breakpoint returns where, in the bytes that AppendMessage added, a member can mark the end of what is cached, or -1.
	Breakpoint(message string) int
	Read(d *Draft) Reader
}

// A Reader fills in the Draft of one reply.
type Reader interface {
	// Event takes the data of one event of a stream, or the whole of a reply that was not streamed.
	Event(data string) error
	// End is called after the last.
	End()
}

// A Form is all of a model's settings that shape a request, and how far into the request its Encoder is.
type Form struct {
	Model  spec.Model
	Preset spec.Preset
	// After is the role of the message before the one at hand.
	After prompt.Role
	mark  mark
	// turn is the position of the latest assistant message, and firstUse that of the first to use each call id.
	turn     int
	firstUse map[string]int
}

// Settings opens a request: the model, the limit on output under its name, the wire's own members, and the admin's
// parameters, which are laid over them.
func (f *Form) Settings(own value.Object, limit string) []byte {
	out := append(Member(nil, `{"model":`, f.Model.Model), `,"stream":true`...)
	if f.Model.MaxOutputTokens > 0 {
		own[limit] = f.Model.MaxOutputTokens
	}
	for name, given := range f.parameters() {
		inner, givenInner := value.ObjectOf(own[name]), value.ObjectOf(given)
		if inner != nil && givenInner != nil && givenInner["type"] == nil { // one with a type is whole by itself
			maps.Copy(inner, givenInner)
		} else if name != effortParameter {
			own[name] = given
		}
	}
	if len(own) == 0 {
		return out
	}
	members := value.Encode(own)
	return append(append(out, ','), members[1:len(members)-1]...)
}

// effortParameter is taken as the model's effort, since only one API knows it by that name.
const effortParameter = "reasoning_effort"

func (f *Form) parameters() value.Object {
	parameters, _ := value.ParseObject(f.Model.Parameters) // the configuration has been checked
	return parameters
}

// Effort is how hard the model should think, or empty.
func (f *Form) Effort() string {
	return cmp.Or(string(f.Model.Effort), value.TextOf(f.parameters()[effortParameter]))
}

// KeyHeader is the Header of OpenAI's two APIs.
func KeyHeader(m spec.Model) map[string]string {
	if m.APIKey == "" {
		return nil
	} else if name := m.Provider().KeyHeader; name != "" {
		return map[string]string{name: string(m.APIKey)}
	}
	return map[string]string{"Authorization": "Bearer " + string(m.APIKey)}
}

// WantsJSON reports whether to ask for structured output. Several servers refuse it beside tools.
func (f *Form) WantsJSON(p prompt.Prompt) bool {
	return len(p.Tools) == 0 && p.JSON && f.Preset.JSONMode
}

// Tools ends the messages and the request. The texts stand before a tool's name, before its schema, and after that.
func (f *Form) Tools(p prompt.Prompt, opening, beforeSchema, closing string) []byte {
	if len(p.Tools) == 0 {
		return []byte("]}")
	}
	out := []byte(`],"tools":[`)
	for _, offer := range p.Tools {
		if f.Preset.Grammar {
			offer.Parameters = schema.ForGrammar(offer.Parameters)
		}
		out = Member(Member(Next(out), opening, offer.Name), `,"description":`, offer.Description)
		out = append(append(append(out, beforeSchema...), offer.Parameters...), closing...)
	}
	return append(out, "]}"...)
}

// Next makes room for an element of the array that out is in.
func Next(out []byte) []byte {
	if out[len(out)-1] == '[' {
		return out
	}
	return append(out, ',')
}

// Member appends JSON as it is, and then a text as a JSON string.
func Member(out []byte, opening, text string) []byte {
	return value.AppendQuoted(append(out, opening...), text)
}

// ReplyOf returns the calls of an assistant message, and what was stored to go back with it.
func ReplyOf(m prompt.Message) ([]*run.Call, jsontext.Value) {
	if m.Entry == nil || m.Entry.Reply == nil {
		return nil, nil
	}
	return m.Entry.Calls, m.Entry.Reply.SendBack
}
