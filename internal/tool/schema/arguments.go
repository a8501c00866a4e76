package schema

import (
	"cmp"
	"fmt"
	"slices"

	"bridle/internal/value"
)

// Arguments is the schema of a tool's arguments, in the one dialect that Bridle works in.
type Arguments value.Object

// ReadArguments reads a server's schema for the arguments of a tool.
func ReadArguments(raw []byte) (Arguments, error) {
	document, err := canonical(raw)
	if err == nil {
		document["type"] = "object"
	}
	return document, err
}

// Compile prepares the schema for checking values.
func (a Arguments) Compile() (*Schema, error) { return Compile(value.Object(a)) }

// Changes are what an adapter does to a tool's arguments, by the source's names for them.
type Changes struct {
	Rename, Describe map[string]string
	Defaults         value.Object
	// Withheld has those that the model neither sees nor sets, which can lie inside others.
	Withheld []value.Path
}

// With returns the schema of the arguments as a model gives them.
func (a Arguments) With(changes Changes) Arguments {
	return value.ObjectOf(changes.adapt(value.Object(a), value.ObjectOf(a["$defs"])))
}

func (a Changes) shownName(name string) string { return cmp.Or(a.Rename[name], name) }

func (a Changes) withholds(name string) bool {
	return slices.ContainsFunc(a.Withheld, func(path value.Path) bool { return len(path) == 1 && path[0] == name })
}

// inside returns the changes to the members of one parameter.
func (a Changes) inside(name string) (inner Changes) {
	for _, path := range a.Withheld {
		if len(path) > 1 && path[0] == name {
			inner.Withheld = append(inner.Withheld, path[1:])
		}
	}
	return inner
}

func (a Changes) fills(name string) bool {
	_, defaulted := a.Defaults[name]
	return defaulted || a.withholds(name)
}

// adapt returns a schema for the whole arguments, as the model gives them. It may admit more than
// the source's, against which the adapted arguments are checked again.
func (a Changes) adapt(schema value.Value, defs value.Object) value.Value {
	if is[bool](schema) {
		return schema
	}
	node := copyOf(value.ObjectOf(schema))
	if name, ok := defName(node); ok { // the definition may also serve deeper down, where nothing changes
		delete(node, "$ref")
		also(node, value.ObjectOf(defs[name]))
	}
	if len(a.Defaults)+len(a.Withheld) > 0 {
		anyBranch(node)
		eitherOutcome(node)
		remove(node, "not", "minProperties", "unevaluatedProperties")
	}
	delete(node, "propertyNames")
	inner := func(schema value.Value) value.Value { return a.adapt(schema, defs) }
	for name, v := range node {
		switch {
		case name == "properties":
			node[name] = a.adaptMembers(v, func(name string, schema value.Value) value.Value { return a.adaptParameter(name, schema, defs) })
		case name == "required":
			node[name] = a.adaptRequired(v)
		case name == "dependentRequired":
			node[name] = a.adaptMembers(v, func(_ string, names value.Value) value.Value { return a.adaptRequired(names) })
		case name == "dependentSchemas":
			node[name] = a.adaptMembers(v, func(_ string, schema value.Value) value.Value { return inner(schema) })
		case !slices.Contains(inPlace, name):
		case is[value.Array](v):
			node[name] = mapList(value.ArrayOf(v), inner)
		default:
			node[name] = inner(v)
		}
	}
	return node
}

func (a Changes) adaptMembers(members value.Value, change func(name string, v value.Value) value.Value) value.Object {
	adapted := value.Object{}
	for name, v := range value.ObjectOf(members) {
		if !a.withholds(name) {
			adapted[a.shownName(name)] = change(name, v)
		}
	}
	return adapted
}

func (a Changes) adaptRequired(names value.Value) value.Array {
	asked := slices.DeleteFunc(slices.Clone(value.ArrayOf(names)), func(name value.Value) bool { return a.fills(fmt.Sprint(name)) })
	return union(mapList(asked, func(name value.Value) value.Value { return a.shownName(value.TextOf(name)) }))
}

func (a Changes) adaptParameter(name string, schema value.Value, defs value.Object) value.Value {
	if schema == false {
		return schema
	} else if inner := a.inside(name); inner.Withheld != nil {
		schema = inner.adapt(schema, defs)
	}
	node := copyOf(value.ObjectOf(schema))
	if text := a.Describe[name]; text != "" {
		node["description"] = text
	}
	if fallback, ok := a.Defaults[name]; ok {
		node["default"] = fallback
	}
	return node
}
