// Package responses speaks OpenAI's Responses API.
package responses

import (
	"github.com/tidwall/gjson"

	"bridle/internal/model"
	"bridle/internal/prompt"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Wire is that API.
type Wire struct{}

// Path implements model.Wire.
func (Wire) Path() string { return "responses" }

// Header implements model.Wire.
func (Wire) Header(m spec.Model) map[string]string { return model.KeyHeader(m) }

// Head implements model.Wire. Bridle keeps the conversation, so the provider need not.
func (Wire) Head(f *model.Form) []byte {
	own := value.Object{"store": false}
	if effort := f.Effort(); effort != "" {
		own["reasoning"] = value.Object{"effort": effort}
	}
	return append(f.Settings(own, "max_output_tokens"), `,"input":[`...)
}

// Breakpoint implements model.Wire. This API caches without being asked.
func (Wire) Breakpoint(string) int { return -1 }

// Tail implements model.Wire. The API is strict unless told otherwise, and then makes every parameter required.
func (Wire) Tail(f *model.Form, p prompt.Prompt) []byte {
	if f.WantsJSON(p) {
		return []byte(`],"text":{"format":{"type":"json_object"}}}`)
	}
	return f.Tools(p, `{"type":"function","strict":false,"name":`, `,"parameters":`, "}")
}

// AppendMessage implements model.Wire.
func (Wire) AppendMessage(out []byte, f *model.Form, m prompt.Message) []byte {
	if m.Role == prompt.Tool {
		out = model.Member(model.Next(out), `{"type":"function_call_output","call_id":`, m.CallID)
		return append(model.Member(out, `,"output":`, m.Text), '}')
	} else if m.Role != prompt.Assistant {
		out = model.Member(model.Next(out), `{"type":"message","role":`, string(m.Role))
		if len(m.Images) > 0 {
			out = model.AppendImages(append(out, `,"content":[`...), m.Images, `{"type":"input_image","detail":"auto","image_url":"data:`, ";base64,", `"}`)
			return append(model.Member(out, `{"type":"input_text","text":`, m.Text), "}]}"...)
		}
		return append(model.Member(out, `,"content":`, m.Text), '}')
	}
	var back gjson.Result
	calls, stored := model.ReplyOf(m)
	if f.Opened(stored) != nil {
		back = gjson.ParseBytes(stored)
	}
	for _, item := range back.Get("items").Array() {
		out = append(model.Next(out), item.Raw...)
	}
	if m.Text != "" {
		out = model.Member(model.Next(out), `{"type":"message","role":"assistant","content":[{"type":"output_text","annotations":[],"text":`, m.Text)
		if out = append(out, "}]"...); back.Get("phase").Exists() {
			out = model.Member(out, `,"phase":`, back.Get("phase").Str)
		}
		out = append(out, '}')
	}
	for _, c := range calls {
		out = model.Member(model.Member(model.Next(out), `{"type":"function_call","call_id":`, c.ID), `,"name":`, c.Name)
		out = append(model.Member(out, `,"arguments":`, string(c.Arguments)), '}')
	}
	return out
}
