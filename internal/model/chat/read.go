package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/model"
	"bridle/internal/run"
	"bridle/internal/value"
)

// A reader joins a reply's chunks. It is ours because openai-go's drops or merges those of
// real servers; gjson reads them because their types vary from server to server.
type reader struct {
	*model.Draft
	// echo is the part of the reasoning that came as reasoning_content, and must go back so.
	echo   strings.Builder
	echoed bool
	// plain is set once reasoning has come as reasoning, which is how Ollama wants it back.
	plain   bool
	details []value.Object
}

// Read implements model.Wire.
func (Wire) Read(d *model.Draft) model.Reader { return &reader{Draft: d} }

// End implements model.Reader. Some servers give no finish reason, and only say that they are done.
func (r *reader) End() {
	if r.Done {
		r.Finish = cmp.Or(r.Finish, "stop")
	}
	if r.echo.Len() > 0 || r.echoed && len(r.Calls) > 0 {
		r.SendBack["reasoning_content"] = r.echo.String()
	} else if r.plain && r.details == nil {
		r.SendBack["reasoning"] = r.Reasoning.String()
	}
	for _, detail := range r.details {
		r.SendBack["reasoning_details"] = append(value.ArrayOf(r.SendBack["reasoning_details"]), detail)
	}
}

// Event implements model.Reader.
func (r *reader) Event(data string) (err error) {
	var choice gjson.Result
	for key, member := range gjson.Parse(data).ForEach { // an error may come before the usage
		switch {
		case member.Type == gjson.Null:
		case key.Str == "error" && model.IsSet(member), key.Str == "object" && member.Str == "error":
			err = model.ServerError(data, 0)
		case key.Str == "choices":
			choice = member.Get("0") // only one is ever asked for
		case key.Str == "usage" && member.Get("prompt_tokens").Exists():
			r.Count(member)
		case key.Str == "x_groq" && member.Get("usage").IsObject():
			r.Count(member.Get("usage"))
		}
	}
	for key, member := range choice.ForEach {
		if key.Str == "delta" || key.Str == "message" {
			r.delta(member)
		} else if key.Str == "finish_reason" && member.Str != "" && r.Complete() { // a later "stop" must not hide that the reply was cut or failed
			r.Finish = member.Str
		}
	}
	if err == nil && r.Finish == "error" && model.IsSet(choice.Get("error")) {
		err = model.ServerError(choice.Raw, 0)
	}
	return err
}

func (r *reader) delta(delta gjson.Result) {
	thought, calls := "", gjson.Result{}
	for key, member := range delta.ForEach {
		switch key.Str {
		case "content", "refusal":
			r.content(member)
		case "reasoning_content":
			r.echo.WriteString(member.Str)
			r.echoed = r.echoed || member.Type == gjson.String
			fallthrough
		case "reasoning": // some servers send the same text under both names
			if member.Str != "" {
				thought, r.plain = member.Str, r.plain || key.Str == "reasoning"
			}
		case "reasoning_details":
			for _, fragment := range member.Array() {
				r.detail(fragment)
			}
		case "tool_calls":
			calls = member
		}
	}
	for _, fragment := range calls.Array() {
		r.callFragment(fragment)
	}
	r.Reasoning.WriteString(thought)
}

func (r *reader) content(content gjson.Result) {
	if content.Str != "" {
		r.Say(content.Str)
	} else if content.IsArray() {
		for _, part := range content.Array() {
			if thinking := part.Get("thinking"); !thinking.Exists() {
				r.content(part.Get("text"))
			} else {
				for _, inner := range thinking.Array() {
					r.Reasoning.WriteString(inner.Str + inner.Get("text").Str)
				}
			}
		}
	}
}

// detail merges a fragment of reasoning_details into the one with its index and type.
func (r *reader) detail(raw gjson.Result) {
	fragment, err := value.ParseObject([]byte(raw.Raw))
	if err != nil {
		return
	}
	i := slices.IndexFunc(r.details, func(d value.Object) bool {
		return fragment["index"] != nil && value.Equal(d["index"], fragment["index"]) && (fragment["type"] == nil || value.Equal(d["type"], fragment["type"]))
	})
	if i < 0 {
		r.details = append(r.details, fragment)
		return
	}
	for key, member := range fragment {
		before, _ := r.details[i][key].(string)
		if more, ok := member.(string); ok && (key == "text" || key == "summary" || key == "data") {
			r.details[i][key] = before + more
		} else if member != nil && member != "" {
			r.details[i][key] = member
		}
	}
}

func (r *reader) callFragment(fragment gjson.Result) {
	if len(r.Calls) > model.MaxCalls { // the reply is refused, and each further call would be sought among them all
		return
	}
	function, index, extra := fragment.Get("function"), fragment.Get("index").String(), fragment.Get("extra_content")
	id, name, arguments := fragment.Get("id").Str, function.Get("name").Str, function.Get("arguments")
	if id+name+model.ArgumentText(arguments) == "" && !extra.IsObject() {
		return
	}
	c := r.continued(index)
	if c == nil || r.startsAnother(c, id, name) {
		c = &model.CallDraft{Index: index}
		r.Calls = append(r.Calls, c)
	}
	if id != "" {
		c.ID = id
	}
	if strings.HasPrefix(name, c.Name) { // repeated, or sent again with more
		c.Name = name
	} else {
		c.Name += name
	}
	c.Arguments.WriteString(model.ArgumentText(arguments))
	if !extra.IsObject() {
		return
	} else if object, err := value.ParseObject([]byte(extra.Raw)); err == nil {
		c.SendBack = value.Object{"extra_content": object}
	}
}

// startsAnother reports whether a fragment with this id and name is a new call, rather than more of c.
func (r *reader) startsAnother(c *model.CallDraft, id, name string) bool {
	switch {
	case id != "" && c.ID != "":
		return id != c.ID
	case name == "" || c.Name == "":
		return false
	case id != "" && name != c.Name || c.Whole():
		return true
	}
	// A call with no arguments is whole too, when what follows cannot be more of its name.
	return c.Arguments.Len() == 0 && !strings.HasPrefix(name, c.Name) && r.offered(c.Name) && r.offered(name) && !r.offered(c.Name+name)
}

func (r *reader) offered(name string) bool {
	return slices.ContainsFunc(r.Offers, func(offer run.Offer) bool { return offer.Name == name })
}

// continued finds the latest call with the index, which is a label and not a position.
func (r *reader) continued(index string) *model.CallDraft {
	for _, c := range slices.Backward(r.Calls) {
		if index == "" || c.Index == index {
			return c
		}
	}
	return nil
}
