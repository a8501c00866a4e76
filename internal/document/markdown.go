package document

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	yamlast "github.com/goccy/go-yaml/ast"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"bridle/internal/yamldoc"
)

// frontMatter needs a key on its first line, which tells it from text between two rules.
var frontMatter = regexp.MustCompile(`\A\s*---[ \t]*\n((?:(?:#.*|[ \t]*)\n)*[\w-]+:(?s:.*?))\n---[ \t]*(?:\n|\z)`)

// scalar keeps YAML's own spelling, so that version 1.10 does not become 1.1.
type scalar string

func (s *scalar) UnmarshalYAML(node yamlast.Node) error {
	if literal, ok := node.(*yamlast.LiteralNode); ok {
		node = literal.Value
	}
	if node.Type() != yamlast.NullType {
		*s = scalar(node.GetToken().Value)
	}
	return nil
}

func readMarkdown(source string) (Document, error) {
	var front struct{ Title, Version, Effective, Until scalar }
	if found := frontMatter.FindStringSubmatch(source); found != nil {
		if _, err := yamldoc.Parse(found[1]); errors.Is(err, yamldoc.ErrTooComplex) {
			return Document{}, fmt.Errorf("in its front matter %w", err)
		} else if err := yaml.Unmarshal([]byte(found[1]), &front); err != nil {
			return Document{}, fmt.Errorf("its front matter is not valid YAML: %s", yaml.FormatError(err, false, false))
		}
		source = source[len(found[0]):]
	}
	d := draft{Document: Document{Title: string(front.Title), Version: string(front.Version), Effective: string(front.Effective), Until: string(front.Until)}}
	return d.markdown(source)
}

// afterHeading is the rest of a heading's line, and the line under it if that is what makes it a heading.
var afterHeading = map[bool]*regexp.Regexp{true: regexp.MustCompile(`\A.*\n?`), false: regexp.MustCompile(`\A.*\n.*\n?`)}

// blocks finds headings. It reads no links or emphasis, on which goldmark can take quadratic time.
var blocks = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))

// linkDefinition is no heading, even with a rule under it, but blocks does not know that.
var linkDefinition = regexp.MustCompile(`\A\[[^\]]+\]:\s*[/#h<]`)

// tooDeep matches a line that opens more than 100 quotes and lists.
var tooDeep = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){101}.*[^-*\s]`)

// markdown cuts a text at its headings, and leaves the rest as it is written.
func (d *draft) markdown(markdown string) (Document, error) {
	if len(markdown) > MaxText {
		return Document{}, errTooMuchText
	} else if tooDeep.MatchString(markdown) {
		return Document{}, errTooDeep
	}
	source, from := []byte(markdown), 0
	for node := blocks.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		heading, ok := node.(*ast.Heading)
		if !ok || heading.Lines().Len() == 0 || linkDefinition.Match(heading.Lines().Value(source)) {
			continue
		}
		first, last := heading.Lines().At(0), heading.Lines().At(heading.Lines().Len()-1)
		start := strings.LastIndexByte(markdown[:first.Start], '\n') + 1
		d.add(markdown[from:start])
		d.heading(heading.Level, string(heading.Lines().Value(source)))
		from = last.Start + len(afterHeading[strings.Contains(markdown[start:first.Start], "#")].FindString(markdown[last.Start:]))
	}
	d.add(markdown[from:])
	return d.finish()
}
