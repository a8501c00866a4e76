package playbookpage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/value"
	"bridle/web/ui"
)

// An inputField is one member of a playbook's input, as its form asks for it.
type inputField struct {
	ui.Field
	member string
	// kind is the JSON Schema type, or "lines" for a list of simple values, whose own type is of.
	kind, of string
	// options have JSON as their values.
	options []ui.Option
}

// inputFields keeps the order in which the schema was written.
func inputFields(schema jsontext.Value) (fields []inputField) {
	root := gjson.ParseBytes(schema)
	for name, declared := range root.Get("properties").ForEach {
		f := inputField{member: name.Str, kind: declared.Get("type").Str, Field: ui.Field{
			Name: fmt.Sprint("input-", len(fields)), Label: cmp.Or(declared.Get("title").Str, value.Capital(strings.ReplaceAll(name.Str, "_", " "))),
			Help: declared.Get("description").Str, Value: declared.Get("default").String(), Placeholder: declared.Get("examples.0").String(),
			Required: slices.ContainsFunc(root.Get("required").Array(), func(r gjson.Result) bool { return r.Str == name.Str }),
		}}
		switch items := declared.Get("items.type").Str; {
		case declared.Get("enum").IsArray():
			f.Value, f.options = declared.Get("default").Raw, []ui.Option{{Label: "Choose"}}
			for _, choice := range declared.Get("enum").Array() {
				f.options = append(f.options, ui.Option{Value: choice.Raw, Label: choice.String()})
			}
		case f.kind == "boolean":
			f.options = []ui.Option{{Label: "Choose"}, {Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
		case f.kind == "array" && slices.Contains([]string{"string", "number", "integer"}, items):
			f.kind, f.of, f.Help, f.Placeholder = "lines", items, strings.TrimSpace(f.Help+" One a line."), ""
			f.Value = ""
			for _, element := range declared.Get("default").Array() {
				f.Value += element.String() + "\n"
			}
		case f.kind == "array" || f.kind == "object":
			f.Mono, f.Help = true, strings.TrimSpace(f.Help+" As JSON.")
		}
		fields = append(fields, f)
	}
	return fields
}

// read puts what was typed into the input, unless that is nothing.
func (f inputField) read(typed string, input value.Object) error {
	switch typed = strings.TrimSpace(value.Newlines(value.Valid(typed))); {
	case typed == "":
	case f.options != nil:
		input[f.member] = value.OfText(typed)
	case f.kind == "lines":
		list := value.Array{}
		for line := range strings.Lines(typed) {
			if line = strings.TrimSpace(line); line != "" {
				list = append(list, as(f.of, line))
			}
		}
		input[f.member] = list
	case f.Mono:
		parsed, err := value.Parse([]byte(typed))
		if err != nil {
			return fault.Invalid("%s is not JSON: %v.", f.Label, err)
		}
		input[f.member] = parsed
	default:
		input[f.member] = as(f.kind, typed)
	}
	return nil
}

func as(kind, text string) value.Value {
	if kind == "string" {
		return text
	}
	return value.OfText(text)
}
