// Package chat speaks OpenAI's Chat Completions API, as most servers do.
package chat

import (
	"cmp"
	"strings"

	"bridle/internal/model"
	"bridle/internal/prompt"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Wire is that API.
type Wire struct{}

// Path implements model.Wire.
func (Wire) Path() string { return "chat/completions" }

// Header implements model.Wire.
func (Wire) Header(m spec.Model) map[string]string { return model.KeyHeader(m) }

// Head implements model.Wire.
func (Wire) Head(f *model.Form) []byte {
	own := value.Object{}
	if !f.Preset.NoStreamOptions {
		own["stream_options"] = value.Object{"include_usage": true}
	}
	if effort := f.Effort(); effort != "" && f.Preset.NestedEffort {
		own["reasoning"] = value.Object{"effort": effort}
	} else if effort != "" {
		own["reasoning_effort"] = effort
	}
	return append(f.Settings(own, cmp.Or(f.Preset.OutputLimit, "max_tokens")), `,"messages":[`...)
}

// Tail implements model.Wire.
func (Wire) Tail(f *model.Form, p prompt.Prompt) []byte {
	if f.WantsJSON(p) {
		return []byte(`],"response_format":{"type":"json_object"}}`)
	}
	return f.Tools(p, `{"type":"function","function":{"name":`, `,"parameters":`, "}}")
}

// AppendMessage implements model.Wire.
func (Wire) AppendMessage(out []byte, f *model.Form, m prompt.Message) []byte {
	if f.Preset.Mistral && m.Role == prompt.User && f.After == prompt.Tool {
		out = append(out, `,{"role":"assistant","content":"OK."}`...)
	}
	out = model.Member(model.Next(out), `{"role":`, string(m.Role))
	if m.Role == prompt.Assistant {
		return appendReply(out, f, m)
	}
	if m.Role == prompt.Tool {
		out = model.Member(out, `,"tool_call_id":`, f.CallID(m.CallID))
	}
	if f.Preset.Claude || len(m.Images) > 0 { // only a part can carry a breakpoint
		out = model.AppendImages(append(out, `,"content":[`...), m.Images, `{"type":"image_url","image_url":{"url":"data:`, ";base64,", `"}}`)
		return append(model.Member(out, `{"type":"text","text":`, m.Text), endOfParts...)
	}
	return append(model.Member(out, `,"content":`, m.Text), '}')
}

const endOfParts = "}]}"

// Breakpoint implements model.Wire.
func (Wire) Breakpoint(message string) int {
	if !strings.HasSuffix(message, endOfParts) || strings.HasPrefix(message, `,{"role":"assistant"`) {
		return -1
	}
	return len(message) - len(endOfParts)
}

// appendReply ends an assistant message.
func appendReply(out []byte, f *model.Form, m prompt.Message) []byte {
	calls, back := model.ReplyOf(m)
	if m.Text == "" && len(calls) > 0 {
		out = append(out, `,"content":null`...)
	} else {
		out = model.Member(out, `,"content":`, m.Text)
	}
	if len(calls) > 0 {
		out = append(out, `,"tool_calls":[`...)
		standIn := f.Preset.ForeignCall
		for _, c := range calls {
			out = model.Member(model.Next(out), `{"id":`, f.CallID(c.ID))
			out = model.Member(out, `,"type":"function","function":{"name":`, c.Name)
			out = append(model.Member(out, `,"arguments":`, string(c.Arguments)), '}')
			out, standIn = closeWith(out, f.Opened(c.SendBack), standIn), "" // only the first of several calls has a signature
		}
		out = append(out, ']')
	}
	if f.Preset.NoReasoning {
		return append(out, '}')
	}
	return closeWith(out, f.Opened(back), f.Preset.ForeignReply)
}

// closeWith ends an object with the members that go back or, without any, those of a stand-in.
func closeWith(out, members []byte, standIn string) []byte {
	switch {
	case members != nil:
		return append(append(out, ','), members...)
	case standIn != "":
		return append(append(out, ','), standIn[1:]...)
	}
	return append(out, '}')
}
