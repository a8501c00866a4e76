package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bridle/internal/value"
)

// Portable rewrites the schema in the few keywords that every provider takes, since one refused tool fails a whole
// request, and names its parameters. It only informs a model: calls are checked against the original.
func (a Arguments) Portable() (shown value.Object, names []string) {
	w := writer{defs: value.ObjectOf(a["$defs"]), kept: value.Object{}, room: 500}
	shown = w.schema(value.Object(a), true)
	flatten(shown)
	remove(shown, "enum", "default")
	if len(w.kept) > 0 {
		shown["$defs"] = w.kept
	}
	return shown, value.Keys(value.ObjectOf(shown["properties"]))
}

type writer struct {
	defs value.Object
	// kept holds the definitions that are still referred to: those that contain themselves, and any
	// that are met once room, which counts schemas, is used up.
	kept value.Object
	open []string
	room int
}

var shownAsIs = []string{"type", "description", "enum", "default", "format", "required", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}

// schema never leaves a reference where atRoot is true, since the parameters must be in sight.
func (w *writer) schema(schema value.Value, atRoot bool) value.Object {
	if schema == false {
		return value.Object{"description": "Never give this."}
	}
	w.room--
	node, out := value.ObjectOf(schema), value.Object{}
	for _, name := range shownAsIs {
		if v, ok := node[name]; ok {
			out[name] = v
		}
	}
	if only, ok := node["const"]; ok {
		out["enum"] = value.Array{only}
	}
	explainRules(node, out)
	w.members(node, out)
	w.elements(node, out)

	same := func(inner value.Value) value.Value { return w.schema(inner, atRoot) }
	var parts value.Array
	if name, ok := defName(node); ok {
		parts = append(parts, w.definition(name, atRoot))
	}
	parts = append(parts, mapList(value.ArrayOf(node["allOf"]), same)...)
	for _, name := range []string{"anyOf", "oneOf"} {
		if branches := slices.DeleteFunc(slices.Clone(value.ArrayOf(node[name])), func(b value.Value) bool { return b == false }); len(branches) > 0 {
			parts = append(parts, value.Object{"anyOf": union(mapList(branches, same))})
		}
	}
	for _, optional := range append(subschemas("dependentSchemas", node["dependentSchemas"]), node["if"], node["then"], node["else"]) {
		if optional != nil {
			offer(out, value.ObjectOf(same(optional)))
		}
	}
	for _, part := range parts {
		merge(out, value.ObjectOf(part))
	}
	return complete(out, atRoot)
}

func (w *writer) definition(name string, atRoot bool) value.Object {
	if atRoot || w.room > 0 && !slices.Contains(w.open, name) {
		w.open = append(w.open, name)
		defer func() { w.open = w.open[:len(w.open)-1] }()
		return w.schema(w.defs[name], atRoot)
	}
	if w.kept[name] == nil {
		w.kept[name] = value.Object{}
		w.kept[name] = w.schema(w.defs[name], false)
	}
	return value.Object{"$ref": defsPrefix + name}
}

func (w *writer) members(node, out value.Object) {
	if declared, ok := node["properties"].(value.Object); ok {
		properties := value.Object{}
		for _, name := range value.Keys(declared) {
			member := w.schema(declared[name], false)
			// Generators title every parameter with its own name, which would only cost tokens.
			title := value.TextOf(value.ObjectOf(declared[name])["title"])
			if member["description"] == nil && !strings.EqualFold(strings.ReplaceAll(title, " ", ""), strings.ReplaceAll(name, "_", "")) {
				explain(member, title)
			}
			properties[name] = member
		}
		out["properties"] = properties
	}
	for _, rest := range append(subschemas("patternProperties", node["patternProperties"]), node["additionalProperties"]) {
		if len(value.ObjectOf(rest)) > 0 {
			explain(out, fmt.Sprintf("Takes keys of your choice, each with a value like %s.", value.Encode(w.schema(rest, false))))
		}
	}
}

func (w *writer) elements(node, out value.Object) {
	tuple := mapList(value.ArrayOf(node["prefixItems"]), func(inner value.Value) value.Value { return w.schema(inner, false) })
	if len(tuple) == 0 {
		if items := node["items"]; items != nil {
			out["items"] = w.schema(items, false)
		}
		return
	}
	explain(out, fmt.Sprintf("Its first elements, in order: %s.", value.Encode(tuple)))
	if node["items"] == false {
		out["maxItems"] = value.Number(fmt.Sprint(len(tuple)))
	} else if node["items"] != nil {
		tuple = append(tuple, w.schema(node["items"], false))
	}
	out["items"] = oneOrAny(tuple)
}

// plainPattern matches the patterns that even servers which turn a schema into a grammar accept.
var plainPattern = regexp.MustCompile(`^\^(?:[^\\(^$]|\[\^|\\\.|\([^?\\^$])*\$$`)

// explainRules puts into words what some provider refuses as a keyword.
func explainRules(node, out value.Object) {
	if pattern := value.TextOf(node["pattern"]); plainPattern.MatchString(pattern) && !strings.Contains(pattern, "(?") {
		out["pattern"] = pattern
	} else if pattern != "" {
		explain(out, "Must match /"+pattern+"/.")
	}
	for _, rule := range [][2]string{{"exclusiveMinimum", "More than %s."}, {"exclusiveMaximum", "Less than %s."}, {"multipleOf", "A multiple of %s."}} {
		if bound := node[rule[0]]; bound != nil {
			explain(out, fmt.Sprintf(rule[1], bound))
		}
	}
	needs := value.ObjectOf(node["dependentRequired"])
	for _, name := range value.Keys(needs) {
		explain(out, fmt.Sprintf("With %s, also give %s.", name, inWords(value.ArrayOf(needs[name]))))
	}
}

func explain(schema value.Object, sentence string) {
	if sentence != "" && schema["$ref"] == nil {
		schema["description"] = strings.TrimSpace(value.TextOf(schema["description"]) + " " + sentence)
	}
}

func inWords(names value.Array) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = value.TextOf(name)
	}
	return strings.Join(words, ", ")
}

// complete gives every array its items and every object its properties, and spells out a list of types.
func complete(out value.Object, atRoot bool) value.Object {
	if reference := out["$ref"]; reference != nil {
		if len(out) == 1 {
			return out
		}
		delete(out, "$ref") // Gemini refuses one with siblings
		merge(out, value.Object{"anyOf": value.Array{value.Object{"$ref": reference}}})
	}
	types := typesOf(out["type"])
	if len(types) > 1 && !atRoot {
		branches := mapList(types, func(t value.Value) value.Value {
			branch := value.Object{"type": t}
			for _, name := range map[string][]string{"array": {"items"}, "object": {"properties", "required"}}[value.TextOf(t)] {
				if out[name] != nil {
					branch[name] = out[name]
					delete(out, name)
				}
			}
			return complete(branch, false)
		})
		delete(out, "type")
		merge(out, value.Object{"anyOf": branches})
	} else if len(types) == 1 {
		out["type"] = types[0]
		if needed := map[string]string{"array": "items", "object": "properties"}[value.TextOf(types[0])]; needed != "" && out[needed] == nil {
			out[needed] = value.Object{}
		}
	}
	if len(value.ArrayOf(out["required"])) == 0 {
		delete(out, "required")
	}
	return out
}
