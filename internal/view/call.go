package view

import (
	"fmt"
	"strings"

	"bridle/internal/tool"
	"bridle/internal/value"
)

// mostValues bounds the values that get a row each. A larger call is shown as JSON.
const mostValues = 100

// values returns every value on the wire, or nil if there are too many.
func (s subject) values() []Value {
	var leaves []cell
	var walk func(name string, v value.Value)
	walk = func(name string, v value.Value) {
		if object, _ := v.(value.Object); len(object) > 0 {
			for _, key := range value.Keys(object) {
				walk(strings.TrimPrefix(name+" › "+key, " › "), object[key])
			}
		} else if array, _ := v.(value.Array); len(array) > 0 {
			for i, element := range array {
				walk(fmt.Sprint(name, " › ", i+1), element)
			}
		} else if name != "" {
			leaves = append(leaves, cell{name: name, value: v})
		}
	}
	if walk("", value.OfText(string(s.Wire))); len(leaves) > mostValues {
		return nil
	}
	given, all := value.OfText(string(s.Arguments)), []Value{}
	for _, leaf := range leaves {
		all = append(all, Value{leaf.name, value.Plain(leaf.value), s.wireOrigins(s.Tool, leaf.name, leaf.value, given)})
	}
	return all
}

// wireOrigins tells what the harness set from what the model gave, which an adapter may have reshaped.
func (s subject) wireOrigins(toolName, path string, v, given value.Value) []Origin {
	var adapter tool.Adapter
	if t := s.tool(toolName); t != nil {
		adapter = t.Adapter
	}
	argument, _, _ := strings.Cut(path, " › ")
	_, fixed := adapter.Fixed[argument]
	switch filled := fixed || adapter.Bind[argument] != ""; {
	case !filled && value.Contains(given, v):
		return s.origins(v)
	case !filled && adapter.Arguments != nil:
		return []Origin{{Kind: FromModel, Words: "Made from the model's arguments"}}
	}
	return setByBridle
}
