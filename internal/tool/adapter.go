package tool

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/value"
)

// An Adapter turns a model's arguments into the source's, and the source's result into the model's.
// Its keys are the source's names for the arguments.
type Adapter struct {
	Rename, Describe map[string]string
	// Defaults fills what the model leaves out.
	Defaults value.Object
	// The model neither sees nor sets an argument of Hide, Fixed or Bind. Bind fills one from who is asking.
	Hide  []string
	Fixed value.Object
	Bind  map[string]Binding
	// Arguments reshapes the arguments. Input, if set, is the schema of those that the model then gives.
	Arguments *Program
	Input     jsontext.Value

	// Output, if set, replaces the source's schema for its results.
	Output jsontext.Value
	// Result reshapes a successful result, and Errors rewords a failure.
	Result *Program
	Errors []ErrorRule

	// wire is the source's schema, with the names of its parameters. shown names those of the model.
	wire            *Schema
	declared, shown []string
	// plain means that the model's arguments are the source's.
	plain bool
}

// Compile prepares t's schemas from its source and adapter. A failure becomes t.Problem.
func (t *Tool) Compile() {
	if err := t.compileInput(); err != nil {
		t.Problem = "its input schema is not usable: " + err.Error()
	}
	output := t.Source.OutputSchema
	if t.Adapter.Output != nil {
		output = t.Adapter.Output
	}
	if len(output) > 0 {
		t.Output, _ = ReadSchema(output) // a bad one costs only the check
	}
}

// ReadSchema compiles a schema as tolerantly as a server's.
func ReadSchema(raw []byte) (*Schema, error) {
	document, err := canonical(raw)
	if err != nil {
		return nil, err
	}
	return CompileSchema(document)
}

func (t *Tool) compileInput() error {
	a := &t.Adapter
	schema, err := argumentSchema(t.Source.InputSchema)
	if err != nil {
		return err
	}
	if a.wire, err = CompileSchema(schema); err != nil {
		return err
	}
	shown := portable(schema)
	a.declared = sortedKeys(objectOf(shown["properties"]))
	if a.Input != nil {
		if schema, err = argumentSchema(a.Input); err != nil {
			return err
		}
		shown = portable(schema)
	}
	a.renameAwkward(sortedKeys(objectOf(shown["properties"])))

	t.Input = a.wire
	a.plain = a.Input == nil && a.Arguments == nil && len(a.Rename)+len(a.Describe)+len(a.Defaults)+len(a.Hide)+len(a.Fixed)+len(a.Bind) == 0
	if !a.plain {
		schema = objectOf(a.adapt(schema, objectOf(schema["$defs"])))
		if t.Input, err = CompileSchema(schema); err != nil {
			return err
		}
		t.Input.addresses, shown = a.addressesOf, portable(schema)
	}
	a.shown, t.Parameters = sortedKeys(objectOf(shown["properties"])), value.Encode(shown)
	return nil
}

func argumentSchema(raw []byte) (value.Object, error) {
	schema, err := canonical(raw)
	if err == nil {
		schema["type"] = "object"
	}
	return schema, err
}

// renameAwkward gives another name to each parameter whose own some provider refuses.
func (a *Adapter) renameAwkward(names []string) {
	a.Rename = maps.Collect(maps.All(a.Rename))
	for _, name := range names {
		if !ValidParameter(a.ShownName(name)) && !a.withholds(name) {
			a.Rename[name] = parameterName(name, slices.AppendSeq(slices.Clip(names), maps.Values(a.Rename)))
		}
	}
}

// ShownName is the name under which a model knows one of the source's arguments.
func (a *Adapter) ShownName(name string) string {
	if shown, ok := a.Rename[name]; ok {
		return shown
	}
	return name
}

// Declared names the parameters of the source, in order.
func (a *Adapter) Declared() []string { return a.declared }

func (a *Adapter) withholds(name string) bool {
	_, fixed := a.Fixed[name]
	_, bound := a.Bind[name]
	return fixed || bound || slices.Contains(a.Hide, name)
}

func (a *Adapter) fills(name string) bool {
	_, defaulted := a.Defaults[name]
	return defaulted || a.withholds(name)
}

// adapt returns a schema for the whole arguments, as the model gives them. It may admit more than
// the source's, against which the adapted arguments are checked again.
func (a *Adapter) adapt(schema value.Value, defs value.Object) value.Value {
	if is[bool](schema) {
		return schema
	}
	node := copyOf(objectOf(schema))
	if name, ok := defName(node); ok { // the definition may also serve deeper down, where nothing changes
		delete(node, "$ref")
		also(node, objectOf(defs[name]))
	}
	if len(a.Defaults)+len(a.Hide)+len(a.Fixed)+len(a.Bind) > 0 {
		anyBranch(node)
		eitherOutcome(node)
		remove(node, "not", "minProperties", "unevaluatedProperties")
	}
	delete(node, "propertyNames")
	inner := func(schema value.Value) value.Value { return a.adapt(schema, defs) }
	for name, v := range node {
		switch {
		case name == "properties":
			node[name] = a.adaptMembers(v, a.adaptParameter)
		case name == "required":
			node[name] = a.adaptRequired(v)
		case name == "dependentRequired":
			node[name] = a.adaptMembers(v, func(_ string, names value.Value) value.Value { return a.adaptRequired(names) })
		case name == "dependentSchemas":
			node[name] = a.adaptMembers(v, func(_ string, schema value.Value) value.Value { return inner(schema) })
		case !slices.Contains(inPlace, name):
		case is[value.Array](v):
			node[name] = mapList(listOf(v), inner)
		default:
			node[name] = inner(v)
		}
	}
	return node
}

func (a *Adapter) adaptMembers(members value.Value, change func(name string, v value.Value) value.Value) value.Object {
	adapted := value.Object{}
	for name, v := range objectOf(members) {
		if !a.withholds(name) {
			adapted[a.ShownName(name)] = change(name, v)
		}
	}
	return adapted
}

func (a *Adapter) adaptRequired(names value.Value) value.Array {
	asked := slices.DeleteFunc(slices.Clone(listOf(names)), func(name value.Value) bool { return a.fills(fmt.Sprint(name)) })
	return union(mapList(asked, func(name value.Value) value.Value { return a.ShownName(textOf(name)) }))
}

func (a *Adapter) adaptParameter(name string, schema value.Value) value.Value {
	if schema == false {
		return schema
	}
	node := copyOf(objectOf(schema))
	if text := a.Describe[name]; text != "" {
		node["description"] = text
	}
	if fallback, ok := a.Defaults[name]; ok {
		node["default"] = fallback
	}
	return node
}

// SourceField describes one argument as the source's schema has it.
func (t *Tool) SourceField(name string) (Field, bool) { return t.Adapter.wire.Field(value.Path{name}) }
