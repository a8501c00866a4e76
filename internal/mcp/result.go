package mcp

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/tool"
)

// normalize gives every server's result the one form that a model reads: its structured content if
// it has any, else its text, with a note for each part that is not text.
func normalize(raw []byte) tool.Response {
	response := tool.Response{Status: tool.OK}
	var parts []string
	structured, plain := "", true
	whole := string(raw)
	gjson.Parse(whole).ForEach(func(key, member gjson.Result) bool {
		switch key.Str {
		case "content":
			for _, part := range member.Array() {
				text, isText := describe(part)
				parts, plain = append(parts, text), plain && isText
			}
		case "structuredContent":
			structured, plain = member.Raw, false
		case "isError":
			if member.Bool() {
				response.Status, response.Boundary, plain = tool.Failed, fault.Server, false
			}
		default:
			plain = false
		}
		return true
	})
	response.Text = strings.Join(parts, "\n")
	if response.Status == tool.Failed {
		response.Text = "TOOL_ERROR: " + response.Text
	} else if structured != "" && structured != "null" {
		response.Text = structured
	}
	if !plain || len(parts) != 1 {
		response.Raw = whole
	}
	return response
}

func describe(part gjson.Result) (text string, isText bool) {
	switch kind := part.Get("type").Str; kind {
	case "text":
		return part.Get("text").Str, true
	case "resource":
		if content := part.Get("resource.text"); content.Exists() {
			return content.Str, false
		}
		return fmt.Sprintf("[a binary resource: %s]", part.Get("resource.uri").Str), false
	case "resource_link":
		return fmt.Sprintf("[a link to the resource %s]", part.Get("uri").Str), false
	default:
		return fmt.Sprintf("[%s content (%s), kept in the trace]", kind, part.Get("mimeType").Str), false
	}
}
