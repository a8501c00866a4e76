package tool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// Accept parses and validates a model's arguments. A name that the model was not shown can never
// reach a parameter by another way: the source's name for a renamed one counts as the new name, and
// beside a withheld parameter any other is dropped, since a server may take it for that one.
func (t *Tool) Accept(arguments []byte) (value.Object, error) {
	args, err := value.ParseObject(arguments)
	if err != nil {
		return nil, err
	}
	a := &t.Adapter
	if a.plain {
		return args, t.Input.Check(args)
	}
	withheld := a.withheld()
	for _, given := range value.Keys(args) {
		if slices.Contains(a.shown, given) {
			continue
		}
		same := func(name string) bool { return value.Alike(name, given) }
		switch renamed := slices.IndexFunc(value.Keys(a.Rename), same); {
		case slices.ContainsFunc(withheld, same), renamed < 0 && len(withheld) > 0 && !t.Input.TakesOthers():
			delete(args, given)
		case renamed >= 0:
			shown := a.Rename[value.Keys(a.Rename)[renamed]]
			if _, twice := args[shown]; twice {
				return nil, fmt.Errorf("%.80q and %q are one argument; give only %[2]q", given, shown)
			}
			args[shown] = args[given]
			delete(args, given)
		}
	}
	if a.Input == nil {
		a.dropInner(args)
	}
	return args, t.Input.Check(args)
}

// Wire returns the bytes to send for accepted arguments, and leaves args as they are. Equal input
// gives an equal result, in a bounded number of steps. An error is worded for the model.
func (t *Tool) Wire(args value.Object, asker Asker) (jsontext.Value, error) {
	a := &t.Adapter
	if a.plain {
		return value.Encode(args), nil
	}
	wire := maps.Clone(args)
	for _, shown := range a.Rename {
		delete(wire, shown)
	}
	for name, shown := range a.Rename {
		if v, given := args[shown]; given {
			wire[name] = v
		}
	}
	for name, fallback := range a.Defaults {
		if _, given := wire[name]; !given {
			wire[name] = fallback
		}
	}
	imposed, err := t.imposed(asker)
	if err != nil {
		return nil, err
	}
	for name, v := range imposed {
		if !a.IsInner(name) {
			wire[name] = v
		}
	}
	if a.Arguments != nil {
		if wire, err = a.reshape(wire, imposed); err != nil {
			return nil, fmt.Errorf("ADAPTER_ERROR: the arguments could not be reshaped: %w. Nothing was sent. %s", err, mendAdvice)
		}
	}
	if err = a.imposeInner(wire, imposed); err == nil {
		err = a.wire.Check(wire)
	}
	if err != nil {
		return nil, fmt.Errorf("ADAPTER_ERROR: as adapted, the call does not fit the server's schema: %w. Nothing was sent. %s", err, mendAdvice)
	}
	return value.Encode(wire), nil
}

const mendAdvice = "If other arguments cannot help, tell the requester that an admin must mend this tool"

// imposed returns the fixed and the bound arguments.
func (t *Tool) imposed(asker Asker) (value.Object, error) {
	imposed := maps.Collect(maps.All(t.Adapter.Fixed))
	for _, name := range value.Keys(t.Adapter.Bind) {
		binding := t.Adapter.Bind[name]
		bound, ok := binding.Resolve(asker)
		field, _ := t.SourceField(name)
		if bound = retyped(bound, field); !ok || field.Check(bound) != nil {
			return nil, fmt.Errorf("CANNOT_BIND: %s has no value for this requester that the server accepts. "+
				"Nothing was sent, and you cannot supply it. Tell the requester, or use hand_over", binding)
		}
		imposed[name] = bound
	}
	return imposed, nil
}

// retyped lets "8143" fill a number and 8143 a text, since people's attributes are typed in as either.
func retyped(v value.Value, field schema.Field) value.Value {
	if number, ok := v.(value.Number); ok && !field.Admits("integer", "number") {
		return string(number)
	}
	if number, ok := value.OfText(value.TextOf(v)).(value.Number); ok && !field.Admits("string") {
		return number
	}
	return v
}

// reshape runs the program, which can move an imposed value to where the source wants it, but can
// never give a model's value to a parameter that is withheld.
func (a *Adapter) reshape(args, imposed value.Object) (value.Object, error) {
	shaped, err := a.Arguments.Run(context.Background(), args)
	if err != nil {
		return nil, err
	}
	wire, ok := shaped.(value.Object)
	if !ok {
		return nil, errors.New("the jq expression must give one object")
	}
	for _, name := range slices.Concat(a.Hide, a.declared) {
		if !a.withholds(name) {
			continue
		}
		maps.DeleteFunc(wire, func(other string, _ value.Value) bool {
			return other == name || value.Alike(other, name) && !slices.Contains(a.declared, other)
		})
		if v, ok := imposed[name]; ok {
			wire[name] = v
		}
	}
	return wire, nil
}
