package mcp

import (
	"fmt"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// normalize gives every server's result the one form that a model reads: its structured content and whatever
// it says besides, or else its text. A part that is not text becomes a note.
func normalize(raw []byte) tool.Response {
	response := tool.Response{Status: tool.OK}
	var parts []string
	var media []medium
	structured, plain := "", true
	whole := string(raw)
	for key, member := range gjson.Parse(whole).ForEach {
		switch key.Str {
		case "content":
			for _, part := range member.Array() {
				text, isText := describe(part)
				if parts, plain = append(parts, text), plain && isText; !isText {
					media = appendMedium(media, part)
				}
			}
		case "structuredContent":
			if plain = false; member.Type != gjson.Null {
				structured = member.Raw
			}
		case "isError":
			if member.Bool() {
				response.Status, response.Boundary, plain = tool.Failed, fault.Server, false
			}
		case "resultType":
		case "_meta":
			for name := range member.ForEach {
				plain = plain && name.Str == protocol.MetaKeyServerInfo
			}
		case "contents": // a resource that was read
			for _, resource := range member.Array() {
				parts, plain, media = append(parts, describeResource(resource)), false, appendMedium(media, resource)
			}
		default:
			plain = false
		}
	}
	response.Images, structured = imagesOf(media), withoutMedia(structured, media)
	if response.Status == tool.Failed {
		response.Text = errorText(parts, structured)
	} else {
		response.Text, response.Remark = resultText(parts, structured)
	}
	if !plain || len(parts) != 1 {
		response.Raw = withoutMedia(whole, slices.DeleteFunc(media, func(m medium) bool { return !m.isImage })) // images are stored apart
	}
	return response
}

func errorText(parts []string, structured string) string {
	if structured != "" && structured != "{}" && len(unsaid(parts, structured)) == len(parts) {
		parts = append(parts, structured)
	}
	return "TOOL_ERROR: " + strings.Join(parts, "\n")
}

func resultText(parts []string, structured string) (text, remark string) {
	switch {
	case structured != "":
		return structured, strings.Join(unsaid(parts, structured), "\n")
	case len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !value.IsJSON(part) }):
		return "[" + strings.Join(parts, ",") + "]", "" // a list, of which the server gave each row as a part
	}
	return strings.Join(parts, "\n"), ""
}

func describe(part gjson.Result) (text string, isText bool) {
	switch kind := part.Get("type").Str; kind {
	case "text":
		return part.Get("text").Str, true
	case "image":
		return tool.AnImage, false
	case "resource":
		return describeResource(part.Get("resource")), false
	case "resource_link":
		return fmt.Sprintf("[a link to the resource %s]", part.Get("uri").Str), false
	default:
		return fmt.Sprintf("[%s content (%s), kept in the trace]", kind, part.Get("mimeType").Str), false
	}
}

func describeResource(resource gjson.Result) string {
	if content := resource.Get("text"); content.Exists() {
		return content.Str
	}
	return fmt.Sprintf("[a binary resource: %s]", resource.Get("uri").Str)
}
