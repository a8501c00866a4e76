package config

import (
	"github.com/aymanbagabas/go-udiff"

	"bridle/internal/spec"
	"bridle/internal/yamldoc"
)

// Difference returns a unified diff of two documents, as they are exported.
func Difference(before, after *spec.Document) string {
	old, _ := yamldoc.Encode(before) // a document that was stored can be encoded
	now, _ := yamldoc.Encode(after)
	return udiff.Unified("before", "after", string(old), string(now))
}
