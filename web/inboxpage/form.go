package inboxpage

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool/schema"
	"bridle/internal/value"
	"bridle/internal/view"
	"bridle/web/site"
)

// decision reads the card's form. Its edits count only for the digest that was shown.
func (c Card) decision(form url.Values) (d run.Decision, err error) {
	d = run.Decision{Verdict: run.Verdict(form.Get("decision")), Digest: form.Get("digest"), Comment: site.AsSent(form.Get("comment"))}
	if option := form.Get("option"); option != "" {
		d.Verdict, d.Comment = run.Answer, strings.TrimSpace(option+"\n"+d.Comment)
	}
	switch {
	case d.Verdict != run.Approve && d.Verdict != run.Revise || d.Digest != c.Digest:
	case c.Type == run.KindBatch:
		rows, err := skipped(form, c.Rows)
		if d.Waive = form.Has("waive") && d.Verdict == run.Approve; form.Has("skip") {
			d.Skip = []int{}
		}
		for _, row := range rows {
			d.Skip = append(d.Skip, row.Call)
		}
		return d, err
	case c.Plan != nil:
		struck, err := skipped(form, cmp.Or(view.TableOf(c.Approval, c.Facts), &view.Table{}).Rows)
		if err != nil {
			return d, err
		}
		for _, row := range struck {
			form.Set(stepRow{Step: view.Step{ID: row.ID}}.field("strike"), "")
		}
		for _, step := range c.stepRows(view.BriefCardOf(c.Approval, c.Facts).Steps) {
			edit, err := step.edit(form)
			if err != nil {
				return d, err
			}
			if edit.Strike || edit.Waive || edit.MaxCalls > 0 || len(edit.Limits) > 0 {
				d.Edits = append(d.Edits, edit)
			}
		}
		if d.Keep, err = keepIn(form); err != nil {
			return d, err
		}
	case c.Type == run.KindWrite:
		d.Waive = form.Has("waive") && d.Verdict == run.Approve
		d.Arguments, err = c.editedArguments(form)
	}
	return d, err
}

func (s stepRow) edit(form url.Values) (edit plan.Edit, err error) {
	edit = plan.Edit{Step: s.ID, Strike: form.Has(s.field("strike")), Waive: form.Has(s.field("waive"))}
	if calls := form.Get(s.field("max_calls")); calls != "" && calls != strconv.Itoa(s.granted.MaxCalls) {
		if edit.MaxCalls, err = strconv.Atoi(calls); err != nil || edit.MaxCalls < 1 {
			return edit, fault.Invalid("The calls of %s must be a whole number, 1 or more. To allow none, strike the step.", s.Tool)
		}
	}
	for _, argument := range s.Arguments {
		text := strings.TrimSpace(site.AsSent(form.Get(s.field("value", argument.Name))))
		if text == "" || s.rulesFor(argument) == nil {
			continue
		}
		field, _ := s.card.tool(s.Tool).Input.Field(value.ParsePath(argument.Name))
		rule, operand := plan.Rule(form.Get(s.field("rule", argument.Name))), typed(field, text)
		if rule != plan.OneOf {
			err = needsNumber(field, argument.Name, operand)
		} else {
			var choices value.Array
			for line := range strings.Lines(text) {
				if line = strings.TrimSpace(line); line != "" {
					choices, err = append(choices, typed(field, line)), cmp.Or(err, needsNumber(field, argument.Name, typed(field, line)))
				}
			}
			operand = choices
		}
		if err != nil {
			return edit, err
		}
		edit.Limits = append(edit.Limits, plan.Limit{Arg: argument.Name, Rule: rule, Value: value.Encode(operand)})
	}
	return edit, nil
}

// typed reads what a person typed for a field: as text where the field takes text, and else as JSON.
func typed(field schema.Field, text string) value.Value {
	if field.Admits("string") {
		return text
	}
	return value.OfText(text)
}

// needsNumber guesses nothing: "$50" may be 50 or 5000 to a tool that counts cents, and "1,200" is two numbers by country.
func needsNumber(field schema.Field, name string, v value.Value) error {
	if text, isText := v.(string); isText && field.Admits("number", "integer") && !field.Admits("string") {
		return fault.Invalid("%s takes a plain number in the tool's own unit, such as 50 or 49.9, and %.40q is not one. Leave out any currency or separator.", name, text)
	}
	return nil
}

// An editable is one of a write's arguments, as its field shows it.
type editable struct{ name, text string }

func (e editable) field() string { return "argument." + url.QueryEscape(e.name) }

// editableArguments lists the model's arguments, and then those that it left out.
func (c Card) editableArguments() (all []editable) {
	given, _ := value.ParseObject(c.Arguments) // the harness encoded it
	for _, name := range value.Keys(given) {
		all = append(all, editable{name: name, text: value.Plain(given[name])})
	}
	if t := c.tool(c.Tool); t != nil {
		root, _ := t.Input.Field(nil)
		for _, name := range root.Names() {
			if _, has := given[name]; !has {
				all = append(all, editable{name: name})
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
	for _, shown := range c.editableArguments() {
		name := shown.field()
		text := site.AsSent(form.Get(name))
		if !form.Has(name) || text == site.AsSent(shown.text) {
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
		} else if err := needsNumber(field, shown.name, args[shown.name]); err != nil {
			return nil, err
		}
	}
	return value.Encode(args), nil
}
