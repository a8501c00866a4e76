package adminpage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
	"bridle/web/site"
	"bridle/web/ui"
)

// A Field is one control of an item's form. Its Name is the key in YAML, with a slash for each level: "budget/steps".
type Field struct {
	ui.Field
	Kind    Kind
	Options []ui.Option
	// Default is what a new item's form starts with.
	Default string
	// Linkable lets a link fill the field in. It is for harmless fields only, never for a command.
	Linkable bool
	// Group, if set, folds the field away under that heading, with its neighbours of the same group.
	Group string
	// Key is the key in YAML, for one that cannot be the Name because the form has its own control of that name.
	Key string

	// below, if set, stands under the field.
	below templ.Component
	// shownFor, if set, says which items have the field.
	shownFor func(item value.Object) bool
	// opened is the text that a browser sends if nobody touches the field.
	opened string
}

// A Kind says how a field's text becomes a value.
type Kind int

// The kinds of field. Any kind but Flag can have Options. Those from Lines on take several lines of code.
const (
	Line   Kind = iota
	Prose       // several lines of text
	Number      // whole or not
	Flag        // a checkbox
	Secret      // never shown; left empty, it keeps its value
	Names       // a list, separated by commas
	Lines       // a list, one a line
	Pairs       // NAME=VALUE, one a line
	Groups      // a list, one a line, in which a line with commas is itself a list
	YAML        // anything
	Code        // a program
)

func (f *Field) key() string      { return cmp.Or(f.Key, f.Name) }
func (f *Field) path() value.Path { return strings.Split(f.key(), "/") }

// load shows the item's value in the field.
func (f *Field) load(item value.Object, isNew bool) {
	if found, _ := f.path().In(item); len(found) > 0 {
		f.show(found[0])
	} else if isNew {
		f.Value = f.Default
		return
	}
	if f.opened = site.AsSent(f.Value); f.Options != nil && f.Value == "" && !slices.ContainsFunc(f.Options, func(o ui.Option) bool { return o.Value == "" }) {
		f.opened = append(f.Options, ui.Option{})[0].Value
	}
}

// none is how a form writes a list that is empty, as opposed to unset.
const none = "(none)"

func (f *Field) show(v value.Value) {
	switch f.Kind {
	case Secret:
		f.Placeholder = "Stored. Leave empty to keep it, or type " + string(spec.NoKey) + " to remove it."
	case Names:
		f.Value = cmp.Or(joined(value.ArrayOf(v), ", "), none)
	case Lines, Groups:
		f.Value = joined(value.ArrayOf(v), "\n")
	case Pairs:
		for _, name := range value.Keys(value.ObjectOf(v)) {
			f.Value += fmt.Sprintf("%s=%v\n", name, value.ObjectOf(v)[name])
		}
	case YAML:
		text, _ := yamldoc.Encode(value.Encode(v)) // it is valid JSON
		if f.Value = string(text); f.Options != nil {
			f.Value = strings.TrimSpace(f.Value)
		}
	case Line, Prose, Number, Flag, Code:
		f.Value = fmt.Sprint(v)
	}
}

// joined quotes an element of a list of lines if it would not come back as it is: an empty one, say.
func joined(list value.Array, separator string) string {
	words := make([]string, len(list))
	for i, element := range list {
		if nested, ok := element.(value.Array); ok {
			words[i] = joined(nested, ", ")
		} else if words[i] = fmt.Sprint(element); separator == "\n" && !value.Equal(lines(site.AsSent(words[i])), value.Array{element}) {
			words[i] = string(value.Encode(element))
		}
	}
	return strings.Join(words, separator)
}

func lines(text string) value.Array {
	list := split(text, "\n")
	for i, line := range list {
		if unquoted, ok := value.OfText(value.TextOf(line)).(string); ok {
			list[i] = unquoted
		}
	}
	return list
}

// store puts the field's text into the item, or takes the key out if the text is empty. A field that was not
// touched leaves the item alone, so a form can never change what it only shows.
func (f *Field) store(item value.Object) error {
	if site.AsSent(f.Value) == f.opened {
		return nil
	}
	text := strings.TrimSpace(value.Newlines(f.Value))
	if f.Kind == Secret {
		if f.Value = ""; text == "" {
			return nil
		}
	}
	var v value.Value
	var err error
	if text != "" {
		v, err = f.parse(text)
	}
	put(item, f.path(), v)
	return err
}

func (f *Field) parse(text string) (value.Value, error) {
	switch f.Kind {
	case Number:
		if number, ok := value.OfText(text).(value.Number); ok {
			return number, nil
		}
		return nil, errors.New("give a number, with no separators but a decimal point")
	case Flag:
		return true, nil
	case Names:
		if text == none {
			return value.Array{}, nil
		}
		return split(strings.ReplaceAll(text, "\n", ","), ","), nil
	case Lines:
		return lines(text), nil
	case Groups:
		groups := split(text, "\n")
		for i, line := range groups {
			groups[i] = split(fmt.Sprint(line), ",")
		}
		return groups, nil
	case Pairs:
		return parsePairs(text)
	case YAML:
		var document jsontext.Value
		if _, err := yamldoc.Decode([]byte(f.Value), &document); err != nil {
			return nil, errors.New(err.Error())
		}
		return value.Parse(document)
	case Code: // its lines keep their numbers
		return strings.TrimRight(value.Newlines(f.Value), " \t\n"), nil
	case Line, Prose, Secret:
	}
	return text, nil
}

func split(text, separator string) value.Array {
	list := value.Array{}
	for word := range strings.SplitSeq(text, separator) {
		if word = strings.TrimSpace(word); word != "" {
			list = append(list, word)
		}
	}
	return list
}

// parsePairs also takes "Name: value", as headers are usually written.
func parsePairs(text string) (value.Value, error) {
	pairs := value.Object{}
	for n, line := range strings.Split(text, "\n") {
		if i := strings.IndexAny(line, "=:"); i > 0 {
			pairs[strings.TrimSpace(line[:i])] = strings.TrimSpace(line[i+1:])
		} else if strings.TrimSpace(line) != "" {
			return nil, fmt.Errorf("line %d is not NAME=VALUE", n+1)
		}
	}
	return pairs, nil
}

// put sets a value, or with nil removes it and any object that this leaves empty.
func put(object value.Object, path value.Path, v value.Value) {
	if len(path) > 1 {
		inner, had := object[path[0]].(value.Object)
		if had && len(inner) == 0 && v == nil { // an empty object can mean something, and the form did not empty it
			return
		} else if !had {
			inner = value.Object{}
		}
		if put(inner, path[1:], v); len(inner) > 0 {
			v = inner
		}
	}
	if object[path[0]] = v; v == nil {
		delete(object, path[0])
	}
}

// groups splits fields into runs of the same Group.
func groups(fields []Field) (runs [][]Field) {
	for i, field := range fields {
		if i == 0 || field.Group != fields[i-1].Group {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], field)
	}
	return runs
}

// needsLook is true for a group that holds a value or a problem, which must not stay folded.
func needsLook(fields []Field) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.Value != "" || f.Problem != "" })
}

// Grouped puts fields under one heading.
func Grouped(group string, fields ...Field) []Field {
	for i := range fields {
		fields[i].Group = group
	}
	return fields
}

// NewField returns a field.
func NewField(kind Kind, name, label, help string) Field {
	return Field{Kind: kind, Field: ui.Field{Name: name, Label: label, Help: help, Mono: kind >= Lines}}
}

// Like returns the field with an example of its value.
func (f Field) Like(example string) Field {
	f.Placeholder = example
	return f
}

// Needed returns the field as one that must be filled in.
func (f Field) Needed() Field {
	f.Required = true
	return f
}

// When returns the field as one that only some items have. A new item is empty.
func (f Field) When(shownFor func(item value.Object) bool) Field {
	f.shownFor = shownFor
	return f
}

// Among returns the field as a choice.
func (f Field) Among(options ...ui.Option) Field {
	f.Options = options
	return f
}

// Picking returns the field with words that can be picked for its list.
func (f Field) Picking(words []string) Field {
	f.Picks = words
	return f
}

// Starting returns the field with the value that a new item starts with.
func (f Field) Starting(text string) Field {
	f.Default = text
	return f
}

// Monospaced returns the field as one that holds code.
func (f Field) Monospaced() Field {
	f.Mono = true
	return f
}

// Above returns the field with something under it that helps to fill it in.
func (f Field) Above(aid templ.Component) Field {
	f.below = aid
	return f
}

// KeysOf lists the names of a section's items.
func KeysOf(now *spec.Config, section string) (keys []string) {
	for _, ref := range now.Document.Refs() {
		if ref.Section == section {
			keys = append(keys, ref.Key)
		}
	}
	return keys
}

// OptionsOf offers a section's items, after the choice of none of them.
func OptionsOf(now *spec.Config, section, unset string) []ui.Option {
	options := []ui.Option{{Label: unset}}
	for _, key := range KeysOf(now, section) {
		options = append(options, ui.Option{Value: key})
	}
	return options
}
