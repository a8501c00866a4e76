// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/model"
	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Wire is that API. Messages of one role in a row must be the blocks of one message, so each is left open for the
// next to join or close.
type Wire struct{}

// Path implements model.Wire.
func (Wire) Path() string { return "messages" }

// Header implements model.Wire.
func (Wire) Header(m spec.Model) map[string]string {
	header := map[string]string{"Anthropic-Version": "2023-06-01"}
	if m.APIKey != "" {
		header["X-Api-Key"] = string(m.APIKey)
	}
	return header
}

// longestReply is the limit that the API demands, unless an admin gives one. Every current Claude can write so much.
const longestReply = 32_000

// Head implements model.Wire.
func (Wire) Head(f *model.Form) []byte {
	own := value.Object{"max_tokens": min(longestReply, f.Model.Window()/4)}
	switch effort := f.Effort(); effort {
	case "":
	case "none":
		own["thinking"] = value.Object{"type": "disabled"}
	case "minimal": // Claude's levels begin above it
		effort = "low"
		fallthrough
	default:
		own["thinking"], own["output_config"] = value.Object{"type": "adaptive", "display": "summarized"}, value.Object{"effort": effort}
	}
	return f.Settings(own, "max_tokens")
}

// Tail implements model.Wire.
func (Wire) Tail(f *model.Form, p prompt.Prompt) []byte {
	return append([]byte("]}"), f.Tools(p, `{"name":`, `,"input_schema":`, "}")...)
}

// AppendMessage implements model.Wire.
func (Wire) AppendMessage(out []byte, f *model.Form, m prompt.Message) []byte {
	switch role := speaker(m.Role); {
	case f.After == "" && role == prompt.System:
		out = append(out, `,"system":[`...)
	case f.After == "":
		out = open(append(out, `,"messages":[`...), role)
	case speaker(f.After) == role:
	case f.After == prompt.System:
		out = open(append(out, `],"messages":[`...), role)
	default:
		out = open(append(out, "]},"...), role)
	}
	switch m.Role {
	case prompt.Assistant:
		return appendReply(out, f, m)
	case prompt.Tool:
		out = model.Member(model.Next(out), `{"type":"tool_result","tool_use_id":`, f.CallID(m.CallID))
		return append(model.Member(out, `,"content":`, m.Text), '}')
	default:
		if len(m.Images) > 0 {
			out = model.AppendImages(model.Next(out), m.Images, `{"type":"image","source":{"type":"base64","media_type":"`, `","data":"`, `"}}`)
			out = out[:len(out)-1] // the text brings its own comma
		}
		return appendText(out, m.Text)
	}
}

func speaker(role prompt.Role) prompt.Role {
	if role == prompt.Tool {
		return prompt.User
	}
	return role
}

func open(out []byte, role prompt.Role) []byte {
	return append(model.Member(out, `{"role":`, string(role)), `,"content":[`...)
}

// appendText leaves out blank text, which the API refuses.
func appendText(out []byte, text string) []byte {
	if strings.TrimSpace(text) == "" {
		return out
	}
	return append(model.Member(model.Next(out), `{"type":"text","text":`, text), '}')
}

// appendReply gives a reply with thinking the order of blocks that it came in, since no other is accepted.
func appendReply(out []byte, f *model.Form, m prompt.Message) []byte {
	calls, stored := model.ReplyOf(m)
	if f.Opened(stored) == nil {
		out = appendText(out, m.Text)
		stored = nil
	}
	for _, block := range gjson.GetBytes(stored, "content").Array() {
		switch kind := block.Get("type").Str; {
		case kind == "text":
			out = appendText(out, block.Get("text").Str)
		case kind != "tool_use":
			out = append(model.Next(out), block.Raw...)
		case len(calls) > 0:
			out, calls = appendCall(out, f, calls[0]), calls[1:]
		}
	}
	for _, c := range calls {
		out = appendCall(out, f, c)
	}
	return out
}

func appendCall(out []byte, f *model.Form, c *run.Call) []byte {
	out = model.Member(model.Member(model.Next(out), `{"type":"tool_use","id":`, f.CallID(c.ID)), `,"name":`, c.Name)
	return append(append(append(out, `,"input":`...), value.Valid(string(c.Arguments))...), '}')
}

// Breakpoint implements model.Wire.
func (Wire) Breakpoint(message string) int {
	if !strings.HasSuffix(message, "}") {
		return -1
	}
	return len(message) - 1
}
