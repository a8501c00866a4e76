package schema

import "bridle/internal/value"

// Example returns a value in the form that a portable schema asks for.
func Example(schema value.Object) value.Value {
	if fallback := schema["default"]; fallback != nil {
		return fallback
	} else if choices := value.ArrayOf(schema["enum"]); len(choices) > 0 {
		return choices[0]
	} else if branches := value.ArrayOf(schema["anyOf"]); len(branches) > 0 {
		return Example(value.ObjectOf(branches[0]))
	} else if schema["type"] != "object" {
		return value.Object{"string": "example", "integer": 1, "number": 1, "boolean": false, "array": value.Array{}}[value.TextOf(schema["type"])]
	}
	members := value.Object{}
	for _, name := range value.ArrayOf(schema["required"]) {
		members[value.TextOf(name)] = Example(value.ObjectOf(value.ObjectOf(schema["properties"])[value.TextOf(name)]))
	}
	return members
}

// A Parameter is one argument, as a model is shown it.
type Parameter struct {
	Name, Type, Description string
	Required                bool
}

// Parameters lists the members of a portable schema.
func Parameters(root value.Object) (list []Parameter) {
	for _, name := range value.Keys(value.ObjectOf(root["properties"])) {
		schema := value.ObjectOf(value.ObjectOf(root["properties"])[name])
		var types value.Array
		for _, branch := range branchesOf(schema) {
			types = union(types, typesOf(branch["type"]))
		}
		list = append(list, Parameter{name, inWords(types), value.TextOf(schema["description"]), has(value.ArrayOf(root["required"]), name)})
	}
	return list
}
