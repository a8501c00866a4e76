package tool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/value"
)

// An Adapter turns a model's arguments into the source's, and the source's result into the model's.
type Adapter struct {
	// Bind fills arguments from who is asking. The model neither sees nor sets them.
	Bind map[string]Binding
	// Result reshapes a successful result.
	Result *Program

	wire *Schema
}

// Compile prepares t's schemas from its source and adapter. A failure becomes t.Problem.
func (t *Tool) Compile() {
	if err := t.compile(); err != nil {
		t.Problem = err.Error()
	}
}

func (t *Tool) compile() (err error) {
	schema := value.Object{}
	if len(t.Source.InputSchema) > 0 {
		if schema, err = value.ParseObject(t.Source.InputSchema); err != nil {
			return fmt.Errorf("its input schema cannot be read: %w", err)
		}
	}
	properties, _ := schema["properties"].(value.Object)
	schema["type"], schema["properties"] = "object", maps.Collect(maps.All(properties))
	if t.Input, err = CompileSchema(schema); err != nil {
		return fmt.Errorf("its input schema is not usable: %w", err)
	}
	if len(t.Adapter.Bind) > 0 {
		t.Adapter.wire = t.Input
		schema = without(schema, slices.Collect(maps.Keys(t.Adapter.Bind)))
		if t.Input, err = CompileSchema(schema); err != nil {
			return fmt.Errorf("its input schema is not usable without the bound arguments: %w", err)
		}
	}
	t.Parameters = value.Encode(schema)
	return nil
}

func without(schema value.Object, names []string) value.Object {
	schema = maps.Clone(schema)
	properties, _ := schema["properties"].(value.Object)
	properties = maps.Clone(properties)
	maps.DeleteFunc(properties, func(name string, _ value.Value) bool { return slices.Contains(names, name) })
	schema["properties"] = properties
	if required, ok := schema["required"].(value.Array); ok {
		schema["required"] = slices.DeleteFunc(slices.Clone(required), func(name value.Value) bool {
			text, _ := name.(string)
			return slices.Contains(names, text)
		})
	}
	return schema
}

// Accept parses and validates a model's arguments. It drops any that the harness fills, in any
// letter case, since a server may match names that way.
func (t *Tool) Accept(arguments []byte) (value.Object, error) {
	args, err := value.ParseObject(arguments)
	if err != nil {
		return nil, err
	}
	for bound := range t.Adapter.Bind {
		maps.DeleteFunc(args, func(name string, _ value.Value) bool { return strings.EqualFold(name, bound) })
	}
	return args, t.Input.Check(args)
}

// Wire returns the bytes to send for accepted arguments. It leaves args as they are.
func (t *Tool) Wire(args value.Object, asker Asker) (jsontext.Value, error) {
	if len(t.Adapter.Bind) == 0 {
		return value.Encode(args), nil
	}
	wire := maps.Clone(args)
	for _, name := range slices.Sorted(maps.Keys(t.Adapter.Bind)) {
		bound, ok := t.Adapter.Bind[name].Resolve(asker)
		if !ok {
			return nil, fmt.Errorf("%s has no value for this requester", t.Adapter.Bind[name])
		}
		wire[name] = bound
	}
	if err := t.Adapter.wire.Check(wire); err != nil {
		return nil, errors.New("with its bound values the call does not fit the server's schema: " + err.Error())
	}
	return value.Encode(wire), nil
}

// Present adapts a response for the model. A write that was made stays OK, whatever becomes of its result.
func (t *Tool) Present(ctx context.Context, response Response, effect Effect) Response {
	if t.Adapter.Result == nil || response.Status != OK {
		return response
	}
	if response.Raw == "" {
		response.Raw = response.Text
	}
	shaped, err := t.Adapter.Result.Run(ctx, value.OfText(response.Text))
	switch {
	case err == nil:
		response.Text = string(value.Encode(shaped))
	case effect == Read:
		response.Status, response.Boundary = Failed, fault.Adapter
		response.Text = "ADAPTER_ERROR: the result could not be reshaped. Tell the requester that an admin must mend this tool."
	default:
		response.Boundary = fault.Adapter
		response.Text = "ADAPTER_ERROR: the call succeeded, but its result could not be reshaped. Do not repeat it."
	}
	return response
}
