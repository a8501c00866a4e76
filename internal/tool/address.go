package tool

import (
	"regexp"
	"slices"

	"bridle/internal/value"
)

var addressName = regexp.MustCompile(`(?i:(^|[_.-])(urls?|uris?|href|endpoint|host(name)?|domain)$)|[a-z](Urls?|URLs?|Uris?|URIs?)$`)

// Addresses returns the paths of the arguments that look as if they choose where a call connects.
func (s *Schema) Addresses() []value.Path { return s.addresses(nil) }

func (s *Schema) addresses(at value.Path) (paths []value.Path) {
	const deepest = 4 // schemas can be recursive
	field, ok := s.Field(at)
	if !ok || len(at) > deepest {
		return nil
	}
	if s.isAddress(at, field) {
		return []value.Path{at}
	}
	for _, name := range field.Names() {
		paths = append(paths, s.addresses(at.With(name))...)
	}
	if element, _ := field.element(); len(element.nodes) > 0 {
		paths = append(paths, s.addresses(at.With(value.Each))...)
	}
	return paths
}

func (*Schema) isAddress(at value.Path, field Field) bool {
	names := slices.DeleteFunc(slices.Clone(at), func(segment string) bool { return segment == value.Each })
	if len(names) == 0 || !field.Admits("string") {
		return false
	}
	return addressName.MatchString(names[len(names)-1])
}
