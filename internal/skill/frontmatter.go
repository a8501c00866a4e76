package skill

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"

	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

var standardKeys = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}

// frontmatter holds each key's value as it was written: one text, or the texts of a list.
type frontmatter map[string][]string

const maxFrontmatter = 64 << 10

// split parts a file into its frontmatter and its body.
func split(text string) (frontmatter, string, error) {
	lines := strings.Split(strings.TrimLeft(value.Newlines(text), "\n"), "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	if !isFence(lines[0]) {
		return frontmatter{}, strings.Join(lines, "\n"), nil
	}
	end := slices.IndexFunc(lines[1:], isFence) + 1
	if end == 0 { // guessing its end could lose a restriction
		return nil, "", errors.New("the frontmatter is never closed: add a line of --- after it")
	}
	source := strings.Join(lines[1:end], "\n")
	if len(source) > maxFrontmatter {
		return nil, "", errors.New("the frontmatter is larger than 64 KiB")
	}
	front, err := parseYAML(source)
	if errors.Is(err, yamldoc.ErrTooComplex) {
		return nil, "", err
	} else if err != nil {
		front = keyByKey(lines[1:end])
	}
	return front, strings.Join(lines[end+1:], "\n"), nil
}

// parseYAML reads the syntax tree rather than values, so that a name such as 007 stays as it is.
func parseYAML(source string) (frontmatter, error) {
	file, err := yamldoc.Parse(source + "\n")
	if err != nil {
		return nil, err
	}
	var mapping *ast.MappingNode
	if len(file.Docs) == 1 {
		mapping, _ = file.Docs[0].Body.(*ast.MappingNode)
	}
	if mapping == nil {
		return nil, errors.New("it is not one mapping")
	}
	front := frontmatter{}
	for _, pair := range mapping.Values {
		front[pair.Key.GetToken().Value] = texts(pair.Value)
	}
	return front, nil
}

func texts(node ast.Node) (all []string) {
	switch n := node.(type) {
	case nil, *ast.NullNode:
		return nil
	case *ast.LiteralNode:
		return []string{n.Value.Value}
	case *ast.AnchorNode:
		return texts(n.Value)
	case *ast.TagNode:
		return texts(n.Value)
	case *ast.SequenceNode:
		all = []string{}
		for _, element := range n.Values {
			all = append(all, texts(element)...)
		}
		return all
	case ast.ScalarNode:
		return []string{n.GetToken().Value}
	}
	return []string{node.String()}
}

// keyByKey reads frontmatter that is not YAML, most often for a colon in a description. A value
// runs to the next known key.
func keyByKey(lines []string) frontmatter {
	startsKey := func(line string) bool {
		key, _, found := strings.Cut(line, ":")
		return found && (slices.Contains(standardKeys, key) || slices.Contains(claudeKeys, key))
	}
	front := frontmatter{}
	for i, line := range lines {
		if !startsKey(line) {
			continue
		}
		piece := lines[i:]
		if next := slices.IndexFunc(piece[1:], startsKey); next >= 0 {
			piece = piece[:next+1]
		}
		source := strings.Join(piece, "\n")
		key, raw, _ := strings.Cut(source, ":")
		if parsed, err := parseYAML(source); err == nil {
			front[key] = parsed[key]
		} else {
			front[key] = []string{raw}
		}
	}
	return front
}

func (f frontmatter) text(key string) string { return strings.TrimSpace(strings.Join(f[key], " ")) }

func (f frontmatter) flag(key string, usual bool) bool {
	words := strings.Fields(strings.ToLower(f.text(key)))
	if len(words) == 0 {
		return usual
	}
	return slices.Contains([]string{"true", "yes", "on", "1"}, words[0])
}

// list splits at spaces and commas, but never inside brackets. It is nil only if the key has no value.
func (f frontmatter) list(key string) []string {
	if f[key] == nil {
		return nil
	}
	depth := 0
	return append([]string{}, strings.FieldsFunc(strings.Join(f[key], ","), func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth = max(0, depth-1)
		}
		return depth == 0 && (r == ',' || unicode.IsSpace(r))
	})...)
}
