package scripted

import (
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"bridle/internal/value"
)

func parseItems(body []byte) Request {
	r := Request{Body: body}
	for _, name := range gjson.GetBytes(body, "tools.#.name").Array() {
		r.Tools = append(r.Tools, name.Str)
	}
	for _, item := range gjson.GetBytes(body, "input").Array() {
		r.Last = item.Get("content").Str + item.Get("content.0.text").Str + item.Get("output").Str
		switch item.Get("role").Str + " " + item.Get("type").Str {
		case "system message":
			r.System = r.Last
		case "user message":
			r.Said = append(r.Said, r.Last)
		case " function_call":
			r.Called = append(r.Called, item.Get("name").Str)
		case " function_call_output":
			r.Results = append(r.Results, r.Last)
		}
	}
	return r
}

func (r Reply) streamEvents(w http.ResponseWriter, promptTokens int) {
	send := func(kind string, event value.Object) {
		event["type"] = "response." + kind
		_, _ = fmt.Fprintf(w, "event: response.%s\ndata: %s\n\n", kind, value.Encode(event)) // it fails only if Bridle has hung up
	}
	output, size := value.Array{}, len(r.Text)
	if r.Text != "" {
		send("output_text.delta", value.Object{"delta": r.Text})
		output = append(output, value.Object{"type": "message", "role": "assistant", "content": value.Array{value.Object{"type": "output_text", "text": r.Text}}})
	}
	for _, c := range r.Calls {
		output = append(output, value.Object{"type": "function_call", "call_id": rand.Text(), "name": c.Name, "arguments": c.Arguments})
		size += len(c.Name) + len(c.Arguments)
	}
	for i, item := range output {
		send("output_item.done", value.Object{"output_index": i, "item": item})
	}
	usage := value.Object{"input_tokens": promptTokens, "output_tokens": size/4 + 1}
	send("completed", value.Object{"response": value.Object{"status": "completed", "output": output, "usage": usage}})
}
