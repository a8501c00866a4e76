package plan

import (
	"slices"

	"bridle/internal/tool"
	"bridle/internal/value"
)

var allRules = []Rule{Equals, OneOf, AtLeast, AtMost, Under, FromStep}

// Open lists the tool's arguments that no limit of the step mentions. For
// example, a limit on payee.name leaves payee.account open.
func (s Step) Open(t *tool.Tool) (required, optional []string) {
	var walk func(at value.Path)
	walk = func(at value.Path) {
		field, _ := t.Input.Field(at)
		switch {
		case s.limited(at, allRules...):
		case len(at) == 0 || s.mentions(at):
			if s.mentions(at.With(value.Each)) {
				walk(at.With(value.Each))
			}
			for _, name := range field.Names() {
				walk(at.With(name))
			}
		case field.Required:
			required = append(required, at.String())
		default:
			optional = append(optional, at.String())
		}
	}
	walk(nil)
	return required, optional
}

// Unfixed lists the tool's arguments in which the model has any choice.
func (s Step) Unfixed(t *tool.Tool) []string {
	s.Limits = slices.DeleteFunc(slices.Clone(s.Limits), func(l Limit) bool { return l.Rule != Equals })
	return slices.Concat(s.Open(t))
}

// Fixes reports whether the step's equals limits spell out exactly these arguments.
func (s Step) Fixes(arguments value.Value) bool {
	args, _ := arguments.(value.Object)
	return s.covers(args, nil, Equals) && !slices.ContainsFunc(s.Limits, func(l Limit) bool { return l.Rule == Equals && !l.holds(args, nil) })
}

// AsksAgain reports whether every call of the step needs a person's confirmation. If not,
// a call that adds an unlimited optional argument still may.
func (s Step) AsksAgain(t *tool.Tool) bool {
	var barest value.Value = value.Object{}
	required, _ := s.Open(t)
	for _, name := range required {
		barest = withValue(barest, value.ParsePath(name), nil)
	}
	for _, limit := range s.Limits {
		var v value.Value
		if limit.Rule == Under || limit.Rule == Equals {
			v = limit.operand()
		}
		barest = withValue(barest, value.ParsePath(limit.Arg), v)
	}
	return s.needsConfirmation(t, value.ObjectOf(barest), nil)
}

// withValue creates the path in whole, and puts v at its end unless v is nil.
func withValue(whole value.Value, at value.Path, v value.Value) value.Value {
	if len(at) == 0 {
		if v == nil && whole != nil {
			return whole
		}
		return v
	}
	if at[0] == value.Each {
		return value.Array{withValue(append(value.ArrayOf(whole), nil)[0], at[1:], v)}
	}
	object, ok := whole.(value.Object)
	if !ok {
		object = value.Object{}
	}
	object[at[0]] = withValue(object[at[0]], at[1:], v)
	return object
}

// Arguments returns the call that the step spells out, if all of its limits are equals.
func (s Step) Arguments() (args value.Object, exact bool) {
	var whole value.Value = value.Object{}
	for _, limit := range s.Limits {
		at := value.ParsePath(limit.Arg)
		if limit.Rule != Equals || slices.Contains(at, value.Each) {
			return nil, false
		}
		whole = withValue(whole, at, limit.operand())
	}
	return value.ObjectOf(whole), true
}
