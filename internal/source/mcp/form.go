package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/tool"
	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

const maxFormBytes = 32 << 10

// formOf keeps what Bridle needs of a request for input.
func formOf(params []byte) (jsontext.Value, error) {
	if mode := gjson.GetBytes(params, "mode").Str; mode != "" && mode != "form" {
		return nil, fmt.Errorf("the server asks for input by %.20q, and Bridle takes only forms", mode)
	}
	kept := jsontext.Value(gjson.GetBytes(params, "{message,requestedSchema}").Raw)
	if len(kept) > maxFormBytes || kept.Format() != nil {
		return nil, errors.New("the server's question cannot be read, or is longer than 32 KiB")
	}
	return kept, nil
}

// A form is a server's question. It is put to a person as text, and the answer is read from text.
type form struct {
	message string
	schema  gjson.Result
	fields  []field
}

type field struct {
	name     string
	schema   gjson.Result
	required bool
}

func readForm(kept jsontext.Value) form {
	f := form{message: gjson.GetBytes(kept, "message").Str, schema: gjson.GetBytes(kept, "requestedSchema")}
	required := f.schema.Get("required").Array()
	for name, schema := range f.schema.Get("properties").ForEach {
		f.fields = append(f.fields, field{name.Str, schema, slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name.Str })})
	}
	return f
}

func (f form) question(server string) string {
	text := fmt.Sprintf("The server %s asks: %s\n\n", server, f.message)
	switch len(f.fields) {
	case 0:
		return text + "Answer yes or no."
	case 1:
		return text + "Answer with " + f.fields[0].describe()
	}
	text += "Answer with a line for each, written as name: value.\n"
	for _, field := range f.fields {
		text += "\n- " + field.describe()
	}
	return text
}

func (f field) describe() string {
	notes := []string{cmp.Or(f.schema.Get("format").Str, map[string]string{
		"boolean": "yes or no", "integer": "a whole number", "number": "a number", "array": "a list, with commas",
	}[f.schema.Get("type").Str])}
	if choices := choicesOf(f.schema); choices != nil {
		var labels []string
		for _, c := range choices {
			labels = append(labels, cmp.Or(c.title, c.value))
		}
		notes = append(notes, "from "+strings.Join(labels, ", "))
	}
	if preset := f.schema.Get("default"); preset.Exists() {
		notes = append(notes, preset.String()+" if left out")
	} else if !f.required {
		notes = append(notes, "optional")
	}
	text := f.name
	if notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" }); len(notes) > 0 {
		text += " (" + strings.Join(notes, "; ") + ")"
	}
	return strings.TrimSuffix(text+": "+cmp.Or(f.schema.Get("description").Str, f.schema.Get("title").Str), ": ")
}

type choice struct{ value, title string }

func choicesOf(schema gjson.Result) (choices []choice) {
	if items := schema.Get("items"); items.Exists() {
		schema = items
	}
	for i, option := range schema.Get("enum").Array() {
		choices = append(choices, choice{option.String(), schema.Get(fmt.Sprint("enumNames.", i)).Str})
	}
	for _, option := range append(schema.Get("oneOf").Array(), schema.Get("anyOf").Array()...) {
		choices = append(choices, choice{option.Get("const").String(), option.Get("title").Str})
	}
	return choices
}

var yesOrNo = map[string]bool{"yes": true, "y": true, "true": true, "ok": true, "no": false, "n": false, "false": false}

func truth(text string) (is, ok bool) {
	is, ok = yesOrNo[strings.ToLower(strings.TrimRight(text, ".!"))]
	return is, ok
}

// reply returns the result that the server is sent, or says what is wrong with the answer.
func (f form) reply(input *tool.Input) (jsontext.Value, error) {
	answer := strings.TrimSpace(input.Answer)
	agreed, isYesOrNo := truth(answer)
	if input.Declined || len(f.fields) == 0 && isYesOrNo && !agreed {
		return jsontext.Value(`{"action":"decline"}`), nil
	} else if len(f.fields) == 0 && !isYesOrNo {
		return nil, errors.New("it is neither yes nor no")
	}
	content, err := f.content(answer)
	if err != nil {
		return nil, err
	}
	for _, field := range f.fields {
		if _, given := content[field.name]; !given && field.schema.Get("default").Exists() {
			content[field.name] = value.OfText(field.schema.Get("default").Raw)
		}
	}
	// A schema that cannot be compiled is left for its server to apply.
	if document, err := value.ParseObject([]byte(f.schema.Raw)); err == nil {
		if schema, err := schema.Compile(document); err == nil {
			if err := schema.Check(content); err != nil {
				return nil, err
			}
		}
	}
	return value.Encode(value.Object{"action": "accept", "content": content}), nil
}

// content takes a JSON object as it is, so that a program can answer too.
func (f form) content(answer string) (value.Object, error) {
	if content, err := value.ParseObject([]byte(answer)); err == nil {
		return content, nil
	}
	content := value.Object{}
	switch len(f.fields) {
	case 0:
		return content, nil
	case 1:
		only := f.fields[0]
		return value.Object{only.name: only.parse(strings.TrimPrefix(answer, only.name+":"))}, nil
	}
	for line := range strings.Lines(answer) {
		name, text, _ := strings.Cut(strings.TrimLeft(line, "-* \t"), ":")
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(f.fields, func(field field) bool { return strings.EqualFold(field.name, name) })
		if i < 0 && name != "" {
			return nil, fmt.Errorf("%.40q is not one of the names", name)
		} else if i >= 0 && strings.TrimSpace(text) != "" {
			content[f.fields[i].name] = f.fields[i].parse(text)
		}
	}
	return content, nil
}

// parse leaves text that is not of the field's type as it is, for the schema to refuse.
func (f field) parse(text string) value.Value {
	text = strings.TrimSpace(text)
	switch f.schema.Get("type").Str {
	case "boolean":
		if is, ok := truth(text); ok {
			return is
		}
	case "integer", "number":
		return value.OfText(text)
	case "array":
		list := value.Array{}
		for word := range strings.SplitSeq(text, ",") {
			list = append(list, field{schema: f.schema.Get("items")}.parse(word))
		}
		return list
	}
	meant := text
	for _, c := range choicesOf(f.schema) {
		if c.value == text {
			return text
		} else if strings.EqualFold(c.value, text) || strings.EqualFold(c.title, text) {
			meant = c.value
		}
	}
	return meant
}
