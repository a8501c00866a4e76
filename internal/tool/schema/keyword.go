package schema

import (
	"regexp"
	"slices"
	"strings"

	"bridle/internal/value"
)

// A dialect is a draft of JSON Schema. A later one is greater.
type dialect int

const (
	draft4    dialect = 4
	draft6    dialect = 6
	draft7    dialect = 7
	draft2019 dialect = 2019
	draft2020 dialect = 2020
)

func dialectOf(root value.Object) dialect {
	for mark, d := range map[string]dialect{"draft-04": draft4, "draft-06": draft6, "draft-07": draft7, "2019-09": draft2019} {
		if strings.Contains(value.TextOf(root["$schema"]), mark) {
			return d
		}
	}
	return draft2020
}

// A nesting says how a keyword holds other schemas.
type nesting int

const (
	holdsOne nesting = iota + 1
	holdsList
	holdsMap
)

// A keyword is one of 2020-12's that Bridle checks or shows. It holds schemas, or a value that is valid.
type keyword struct {
	since dialect
	holds nesting
	valid func(value.Value) bool
	// note marks a keyword that refuses nothing.
	note bool
}

var keywords = map[string]keyword{
	"properties": {holds: holdsMap}, "patternProperties": {holds: holdsMap}, "dependentSchemas": {since: draft2019, holds: holdsMap},
	"allOf": {holds: holdsList}, "anyOf": {holds: holdsList}, "oneOf": {holds: holdsList}, "prefixItems": {since: draft2020, holds: holdsList},
	"items": {holds: holdsOne}, "additionalProperties": {holds: holdsOne}, "not": {holds: holdsOne},
	"contains": {since: draft6, holds: holdsOne}, "propertyNames": {since: draft6, holds: holdsOne},
	"if": {since: draft7, holds: holdsOne}, "then": {since: draft7, holds: holdsOne}, "else": {since: draft7, holds: holdsOne},
	"unevaluatedProperties": {since: draft2019, holds: holdsOne}, "unevaluatedItems": {since: draft2019, holds: holdsOne},

	"type": {valid: isTypes}, "enum": {valid: isChoices}, "const": {since: draft6, valid: isComparable},
	"minimum": {valid: isNumber}, "maximum": {valid: isNumber}, "multipleOf": {valid: isPositive},
	"exclusiveMinimum": {since: draft6, valid: isNumber}, "exclusiveMaximum": {since: draft6, valid: isNumber},
	"minLength": {valid: isCount}, "maxLength": {valid: isCount}, "pattern": {valid: isPattern},
	"minItems": {valid: isCount}, "maxItems": {valid: isCount}, "uniqueItems": {valid: is[bool]},
	"minContains": {since: draft2019, valid: isCount}, "maxContains": {since: draft2019, valid: isCount},
	"minProperties": {valid: isCount}, "maxProperties": {valid: isCount},
	"required": {valid: isNames}, "dependentRequired": {since: draft2019, valid: isNamesByName},

	"description": {valid: is[string], note: true}, "title": {valid: is[string], note: true},
	"format": {valid: is[string], note: true}, "default": {valid: isComparable, note: true},
}

// subschemas returns the schemas that a keyword's value holds, in any dialect's form.
func subschemas(name string, v value.Value) (inner value.Array) {
	members, isObject := v.(value.Object)
	switch list, isList := v.(value.Array); {
	case isObject && (keywords[name].holds == holdsMap || name == "$defs" || name == "definitions" || name == "dependencies"):
		for _, member := range value.Keys(members) {
			inner = append(inner, members[member])
		}
	case keywords[name].holds == 0:
	case isList:
		inner = list
	default:
		inner = value.Array{v}
	}
	return inner
}

func is[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

// isComparable refuses what an exact comparison cannot afford, such as 1e999999.
func isComparable(v value.Value) bool {
	_, err := value.Parse(value.Encode(v))
	return err == nil
}

func isNumber(v value.Value) bool  { return is[value.Number](v) && isComparable(v) }
func isChoices(v value.Value) bool { return len(value.ArrayOf(v)) > 0 && isComparable(v) }

func isPositive(v value.Value) bool {
	if !isNumber(v) {
		return false
	}
	n, _ := value.Rat(v)
	return n.Sign() > 0
}

func isCount(v value.Value) bool {
	if !isNumber(v) {
		return false
	}
	n, _ := value.Rat(v)
	return n.Sign() >= 0 && n.IsInt() && n.Num().BitLen() < 63
}

func isPattern(v value.Value) bool {
	text, ok := v.(string)
	_, err := regexp.Compile(text)
	return ok && err == nil
}

func isNames(v value.Value) bool {
	return is[value.Array](v) && !slices.ContainsFunc(value.ArrayOf(v), func(name value.Value) bool { return !is[string](name) })
}

func isNamesByName(v value.Value) bool {
	for _, names := range value.ObjectOf(v) {
		if !isNames(names) {
			return false
		}
	}
	return is[value.Object](v)
}

var typeNames = value.Array{"null", "boolean", "string", "number", "integer", "array", "object"}

func isTypes(v value.Value) bool {
	types := typesOf(v)
	return len(types) > 0 && !slices.ContainsFunc(types, func(t value.Value) bool { return !has(typeNames, t) })
}

// typesOf reads the value of "type" as a list.
func typesOf(v value.Value) value.Array {
	if is[string](v) {
		return value.Array{v}
	}
	return value.ArrayOf(v)
}
