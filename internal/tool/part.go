package tool

import (
	"maps"
	"slices"

	"bridle/internal/value"
)

// These read a part of a schema, and give the empty value where it has another form.

func objectOf(v value.Value) value.Object {
	object, _ := v.(value.Object)
	return object
}

func listOf(v value.Value) value.Array {
	list, _ := v.(value.Array)
	return list
}

func textOf(v value.Value) string {
	text, _ := v.(string)
	return text
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func has(list value.Array, v value.Value) bool {
	return slices.ContainsFunc(list, func(element value.Value) bool { return value.Equal(element, v) })
}

// union returns the distinct elements of the lists, in order.
func union(lists ...value.Array) value.Array {
	distinct, seen := value.Array{}, map[string]bool{}
	for _, element := range slices.Concat(lists...) {
		if key := string(value.Encode(element)); !seen[key] {
			distinct, seen[key] = append(distinct, element), true
		}
	}
	return distinct
}

func mapList(list value.Array, change func(value.Value) value.Value) value.Array {
	changed := make(value.Array, len(list))
	for i, element := range list {
		changed[i] = change(element)
	}
	return changed
}

// copyOf returns a copy that can be written to, even of nil.
func copyOf(object value.Object) value.Object { return maps.Collect(maps.All(object)) }

func remove(object value.Object, names ...string) {
	for _, name := range names {
		delete(object, name)
	}
}
