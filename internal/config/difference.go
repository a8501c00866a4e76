package config

import (
	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/spec"
	"bridle/internal/yamldoc"
)

// Difference returns a unified diff of two documents, as they are exported.
func Difference(before, after *spec.Document) string {
	old, _ := yamldoc.Encode(before) // a document that was stored can be encoded
	now, _ := yamldoc.Encode(after)
	return udiff.Unified("before", "after", string(old), string(now))
}

// PartDifference returns a unified diff of two JSON values, as YAML. Either can be absent.
func PartDifference(before, after jsontext.Value) string {
	var texts [2][]byte
	for i, part := range []jsontext.Value{before, after} {
		if part != nil {
			texts[i], _ = yamldoc.Encode(part) // it is valid JSON
		}
	}
	return udiff.Unified("before", "after", string(texts[0]), string(texts[1]))
}
