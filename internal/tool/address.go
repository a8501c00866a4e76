package tool

import (
	"regexp"
	"slices"

	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// addressValue matches a text that is, as a whole, somewhere to connect to. A bare host's name cannot be told from a file's.
var addressValue = regexp.MustCompile(`^\s*(?i:(https?|wss?|ftps?):[/\\]*[^/\\\s]|([a-z][a-z0-9+.-]*:)?//[^/\s]+\.|www\.[^/\s]+\.|[a-z0-9.-]+\.[a-z]{2,}(:\d+)?(/\S*)?\?\S*=)`)

// Connects reports whether a call is an outbound read: by its tool's definition, or by a value that it sends.
func (t *Tool) Connects(args value.Object) bool {
	return t.Outbound || len(t.addressesSent(args)) > 0
}

func (t *Tool) addressesSent(args value.Object) (paths []value.Path) {
	if t.Effect != Read || t.Inward {
		return nil
	}
	value.Walk(args, func(at value.Path, leaf value.Value) {
		if addressValue.MatchString(value.TextOf(leaf)) {
			paths = append(paths, at)
		}
	})
	return paths
}

// Addresses returns the paths of the arguments that look as if they choose where a call connects.
// It returns none when they cannot all be named, and then any argument may be one.
func (t *Tool) Addresses(args value.Object) []value.Path {
	if declared := t.Adapter.addresses(); !t.Outbound || !declared.Partial && len(declared.Paths) > 0 {
		return slices.Concat(declared.Paths, t.addressesSent(args))
	}
	return nil
}

// TakesAddress reports whether a model's arguments can reach a parameter of the source that looks like an address.
func (t *Tool) TakesAddress() bool { return len(t.Adapter.addresses().Paths) > 0 }

// addresses returns the source's addresses under the names that a model knows.
func (a *Adapter) addresses() schema.Addresses {
	source := a.wire.Addresses()
	found := schema.Addresses{Partial: source.Partial || a.Arguments != nil}
	for _, path := range source.Paths {
		if !slices.ContainsFunc(a.withheldPaths(), path.Within) {
			found.Paths = append(found.Paths, append(value.Path{a.ShownName(path[0])}, path[1:]...))
		}
	}
	return found
}
