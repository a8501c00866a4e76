package inboxpage

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// decision reads the card's form. Its fields go by position, so they count only for the digest that was shown.
func (c Card) decision(form url.Values) (d run.Decision, err error) {
	d = run.Decision{Verdict: run.Verdict(form.Get("decision")), Digest: form.Get("digest"), Comment: asTyped(form.Get("comment"))}
	switch {
	case d.Verdict != run.Approve || d.Digest != c.Digest:
	case c.Plan != nil:
		for _, step := range c.steps() {
			edit, err := step.edit(form)
			if err != nil {
				return d, err
			}
			if edit.Strike || edit.Waive || edit.MaxCalls > 0 || len(edit.Limits) > 0 {
				d.Edits = append(d.Edits, edit)
			}
		}
	case c.Type == run.KindWrite:
		d.Waive = form.Has("waive")
		d.Arguments, err = c.editedArguments(form)
	}
	return d, err
}

func (s stepView) edit(form url.Values) (edit plan.Edit, err error) {
	edit = plan.Edit{Step: s.ID, Strike: form.Has(s.field("strike")), Waive: form.Has(s.field("waive"))}
	if calls := form.Get(s.field("max_calls")); calls != "" && calls != strconv.Itoa(s.MaxCalls) {
		if edit.MaxCalls, err = strconv.Atoi(calls); err != nil || edit.MaxCalls < 1 {
			return edit, fault.Invalid("The calls of %s must be a whole number, 1 or more. To allow none, strike the step.", s.Tool)
		}
	}
	for i, argument := range s.arguments() {
		text := strings.TrimSpace(asTyped(form.Get(s.field(fmt.Sprint("value.", i)))))
		if text == "" || s.contract == nil {
			continue
		}
		field, _ := s.contract.Input.Field(value.ParsePath(argument.name))
		rule, operand := plan.Rule(form.Get(s.field(fmt.Sprint("rule.", i)))), typed(field, text)
		if rule == plan.OneOf {
			var choices value.Array
			for line := range strings.Lines(text) {
				if line = strings.TrimSpace(line); line != "" {
					choices = append(choices, typed(field, line))
				}
			}
			operand = choices
		}
		edit.Limits = append(edit.Limits, plan.Limit{Arg: argument.name, Rule: rule, Value: value.Encode(operand)})
	}
	return edit, nil
}

// typed reads what a person typed for a field: as text where the field takes text, and else as JSON.
func typed(field tool.Field, text string) value.Value {
	if field.Admits("string") {
		return text
	}
	return value.OfText(text)
}

// editableArguments lists the model's arguments, and then those that it left out.
func (c Card) editableArguments() (all []fact) {
	given, _ := value.ParseObject(c.Arguments) // the harness encoded it
	for _, name := range slices.Sorted(maps.Keys(given)) {
		all = append(all, fact{name: name, text: plain(given[name])})
	}
	if t := c.tool(c.Tool); t != nil {
		root, _ := t.Input.Field(nil)
		for _, name := range root.Names() {
			if _, has := given[name]; !has {
				all = append(all, fact{name: name})
			}
		}
	}
	return all
}

// editedArguments changes only the fields that the person changed, since a form does not return every text as it was.
func (c Card) editedArguments(form url.Values) (jsontext.Value, error) {
	args, err := value.ParseObject(c.Arguments)
	t := c.tool(c.Tool)
	if err != nil || t == nil {
		return nil, err
	}
	for i, shown := range c.editableArguments() {
		name := fmt.Sprint("argument.", i)
		text := asTyped(form.Get(name))
		if !form.Has(name) || text == asTyped(shown.text) {
			continue
		}
		field, _ := t.Input.Field(value.Path{shown.name})
		old := args[shown.name]
		if _, wasText := old.(string); old != nil && !wasText {
			args[shown.name] = value.OfText(text)
		} else {
			args[shown.name] = typed(field, text)
		}
		if text == "" && !field.Required {
			delete(args, shown.name)
		}
	}
	return value.Encode(args), nil
}

// asTyped undoes what HTML and forms do to line ends, and does what they do to NUL.
var asTyped = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace
