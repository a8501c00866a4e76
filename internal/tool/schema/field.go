package schema

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"bridle/internal/value"
)

// A Field is what a schema says about the values at one path. Where the schema has branches, it
// admits whatever some branch admits. The zero Field admits anything.
type Field struct {
	nodes []*jsonschema.Schema
	// Required is true when every call that has the field's parent must have the field.
	Required bool
}

// Field describes the values at path, or reports that the schema names no such argument.
func (s *Schema) Field(path value.Path) (Field, bool) {
	field, ok := Field{nodes: []*jsonschema.Schema{s.root}, Required: true}, true
	for _, segment := range path {
		if segment == value.Each {
			field, ok = field.element()
		} else {
			field, ok = field.member(segment)
		}
		if !ok {
			break
		}
	}
	return field, ok
}

// parts returns the field's schemas with those that they refer to; with branches, also their alternatives.
func (f Field) parts(branches bool) []*jsonschema.Schema {
	all := slices.Clone(f.nodes)
	for i := 0; i < len(all); i++ {
		node := all[i]
		next := append([]*jsonschema.Schema{node.Ref}, node.AllOf...)
		if branches {
			next = slices.Concat(next, node.AnyOf, node.OneOf, []*jsonschema.Schema{node.Then, node.Else})
		}
		for _, part := range next {
			if part != nil && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

func (f Field) member(name string) (member Field, ok bool) {
	closed, open := false, false
	for _, part := range f.parts(true) {
		if node := part.Properties[name]; node != nil {
			member.nodes = append(member.nodes, node)
		}
		closed = closed || len(part.Properties) > 0 || part.AdditionalProperties == false
		open = open || len(part.PatternProperties) > 0 || part.AdditionalProperties != nil && part.AdditionalProperties != false
	}
	member.Required = slices.ContainsFunc(f.parts(false), func(part *jsonschema.Schema) bool {
		return slices.Contains(part.Required, name)
	})
	return member, len(member.nodes) > 0 || f.Admits("object") && (open || !closed)
}

func (f Field) element() (Field, bool) {
	element := Field{Required: true}
	for _, part := range f.parts(true) {
		older, _ := part.Items.(*jsonschema.Schema)
		for _, node := range append([]*jsonschema.Schema{part.Items2020, older}, part.PrefixItems...) {
			if node != nil {
				element.nodes = append(element.nodes, node)
			}
		}
	}
	return element, f.Admits("array")
}

// Names lists the members that the schema declares for this field, in order.
func (f Field) Names() []string {
	var names []string
	for _, part := range f.parts(true) {
		names = slices.AppendSeq(names, maps.Keys(part.Properties))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Admits reports whether the field can hold one of the JSON types.
func (f Field) Admits(types ...string) bool {
	var declared []string
	for _, part := range f.parts(true) {
		if part.Types != nil {
			declared = append(declared, part.Types.ToStrings()...)
		}
	}
	return declared == nil || slices.ContainsFunc(types, func(t string) bool { return slices.Contains(declared, t) })
}

// Check returns why the field cannot hold v, if so.
func (f Field) Check(v value.Value) (err error) {
	for _, node := range f.nodes {
		if err = check(node, v); err == nil {
			break
		}
	}
	return err
}

// Range returns the bounds that every branch puts on a number. Nil is no bound.
func (f Field) Range() (least, most *big.Rat) {
	if len(f.nodes) != 1 {
		return nil, nil
	}
	for _, part := range f.parts(false) {
		least = cmp.Or(part.ExclusiveMinimum, part.Minimum, least)
		most = cmp.Or(part.ExclusiveMaximum, part.Maximum, most)
	}
	return least, most
}

// TakesOthers reports whether the schema has anything to say of members that it does not name.
func (s *Schema) TakesOthers() bool {
	root, _ := s.Field(nil)
	return slices.ContainsFunc(root.parts(true), func(part *jsonschema.Schema) bool {
		return len(part.PatternProperties) > 0 || part.AdditionalProperties != nil
	})
}
