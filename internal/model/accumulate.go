package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/run"
	"bridle/internal/value"
)

// An accumulator joins a reply's chunks. It is ours because openai-go's drops or merges those of
// real servers; gjson reads them because their types vary from server to server.
type accumulator struct {
	onText func(string)

	text, reasoning strings.Builder
	// echo is the part of the reasoning that came as reasoning_content, and must go back so.
	echo    strings.Builder
	details []value.Object
	calls   []*callParts
	usage   run.Usage
	finish  string
	done    bool
}

type callParts struct {
	index, id, name, extra string
	arguments              strings.Builder
}

func (a *accumulator) chunk(data string) (err error) {
	gjson.Parse(data).ForEach(func(key, member gjson.Result) bool {
		switch {
		case member.Type == gjson.Null:
		case key.Str == "error", key.Str == "object" && member.Str == "error":
			err = serverError(data, 0)
		case key.Str == "choices":
			member.ForEach(func(_, choice gjson.Result) bool {
				choice.ForEach(a.choice)
				return false // only one is ever asked for
			})
		case key.Str == "usage" && member.Get("prompt_tokens").Exists():
			a.usage = run.Usage{
				Input:  int(member.Get("prompt_tokens").Int()),
				Cached: int(member.Get("prompt_tokens_details.cached_tokens").Int()),
				Output: int(member.Get("completion_tokens").Int()),
			}
		}
		return err == nil
	})
	return err
}

func (a *accumulator) choice(key, member gjson.Result) bool {
	switch key.Str {
	case "delta", "message":
		a.delta(member)
	case "finish_reason":
		// A later "stop" must not hide that the reply was cut or failed.
		if member.Str != "" && !slices.Contains([]string{"length", "content_filter", "error"}, a.finish) {
			a.finish = member.Str
		}
	}
	return true
}

func (a *accumulator) delta(delta gjson.Result) {
	thought := ""
	delta.ForEach(func(key, member gjson.Result) bool {
		switch key.Str {
		case "content", "refusal":
			a.content(member)
		case "reasoning_content":
			a.echo.WriteString(member.Str)
			fallthrough
		case "reasoning": // some servers send the same text under both names
			if member.Str != "" {
				thought = member.Str
			}
		case "reasoning_details":
			for _, fragment := range member.Array() {
				a.detail(fragment)
			}
		case "tool_calls":
			for _, fragment := range member.Array() {
				a.callFragment(fragment)
			}
		}
		return true
	})
	a.reasoning.WriteString(thought)
}

func (a *accumulator) content(content gjson.Result) {
	if content.Str != "" {
		a.text.WriteString(content.Str)
		a.onText(content.Str)
	} else if content.IsArray() {
		for _, part := range content.Array() {
			if thinking := part.Get("thinking"); !thinking.Exists() {
				a.content(part.Get("text"))
			} else {
				for _, inner := range thinking.Array() {
					a.reasoning.WriteString(inner.Str + inner.Get("text").Str)
				}
			}
		}
	}
}

// detail merges a fragment of reasoning_details into the one with its index and type.
func (a *accumulator) detail(raw gjson.Result) {
	fragment, err := value.ParseObject([]byte(raw.Raw))
	if err != nil {
		return
	}
	i := slices.IndexFunc(a.details, func(d value.Object) bool {
		return fragment["index"] != nil && value.Equal(d["index"], fragment["index"]) && (fragment["type"] == nil || value.Equal(d["type"], fragment["type"]))
	})
	if i < 0 {
		a.details = append(a.details, fragment)
		return
	}
	for key, member := range fragment {
		before, _ := a.details[i][key].(string)
		if more, ok := member.(string); ok && (key == "text" || key == "summary" || key == "data") {
			a.details[i][key] = before + more
		} else if member != nil && member != "" {
			a.details[i][key] = member
		}
	}
}

func (a *accumulator) callFragment(fragment gjson.Result) {
	function := fragment.Get("function")
	id, name, arguments := fragment.Get("id").Str, function.Get("name").Str, function.Get("arguments")
	c := a.continued(fragment.Get("index").String())
	if c == nil || id != "" && c.id != "" && id != c.id || name != "" && (id == "" || c.id == "") && c.whole() {
		c = &callParts{index: fragment.Get("index").String()}
		a.calls = append(a.calls, c)
	}
	if id != "" {
		c.id = id
	}
	if strings.HasPrefix(name, c.name) { // repeated, or sent again with more
		c.name = name
	} else {
		c.name += name
	}
	if arguments.Type == gjson.JSON {
		c.arguments.WriteString(arguments.Raw)
	} else {
		c.arguments.WriteString(arguments.Str)
	}
	if extra := fragment.Get("extra_content"); extra.IsObject() {
		c.extra = extra.Raw
	}
}

// continued finds the latest call with the index, which is a label and not a position.
func (a *accumulator) continued(index string) *callParts {
	for _, c := range slices.Backward(a.calls) {
		if index == "" || c.index == index {
			return c
		}
	}
	return nil
}

func (c *callParts) whole() bool { return c.arguments.Len() > 0 && gjson.Valid(c.arguments.String()) }
