package extract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/goccy/go-yaml"
	yamlast "github.com/goccy/go-yaml/ast"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
		if err := yaml.Unmarshal([]byte(found[1]), &front); err != nil {
			return Document{}, fmt.Errorf("its front matter is not valid YAML: %s", yaml.FormatError(err, false, false))
		}
		source = source[len(found[0]):]
	}
	return sections(Document{Title: string(front.Title), Version: string(front.Version), Effective: string(front.Effective), Until: string(front.Until)}, source), nil
}

// afterHeading is the rest of a heading's line, and the line under it if that is what makes it a heading.
var afterHeading = map[bool]*regexp.Regexp{true: regexp.MustCompile(`\A.*\n?`), false: regexp.MustCompile(`\A.*\n.*\n?`)}

// sections cuts Markdown at its headings, and leaves the rest as it is written.
func sections(d Document, markdown string) Document {
	o, source, from := outline{Document: d}, []byte(markdown), 0
	for node := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		heading, ok := node.(*ast.Heading)
		if !ok || heading.Lines().Len() == 0 {
			continue
		}
		first, last := heading.Lines().At(0), heading.Lines().At(heading.Lines().Len()-1)
		start := strings.LastIndexByte(markdown[:first.Start], '\n') + 1
		o.text(markdown[from:start])
		o.heading(heading.Level, string(heading.Lines().Value(source)))
		from = last.Start + len(afterHeading[strings.Contains(markdown[start:first.Start], "#")].FindString(markdown[last.Start:]))
	}
	o.text(markdown[from:])
	return o.end()
}

func readHTML(_ context.Context, file []byte) (Document, error) {
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil || len(file) == 0 {
		return Document{}, err
	}
	declared := ""
	if utf8.Valid(file) { // the standard's own rule looks at only the first 1024 bytes
		declared = "text/html; charset=utf-8"
	}
	decoded, err := charset.NewReader(bytes.NewReader(file), declared)
	if err != nil {
		return Document{}, err
	}
	page, err := html.Parse(decoded)
	if err != nil {
		return Document{}, fmt.Errorf("its HTML cannot be read: %w", err)
	}
	var d Document
	for node := range page.Descendants() {
		if node.DataAtom == atom.Title && node.FirstChild != nil {
			d.Title = cmp.Or(d.Title, node.FirstChild.Data)
		}
	}
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(true))))
	for _, tag := range []string{"nav", "img", "svg", "template"} {
		convert.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	markdown, err := convert.ConvertNode(page)
	if err != nil {
		return d, fmt.Errorf("its HTML cannot be read: %w", err)
	}
	return sections(d, html.UnescapeString(string(markdown))), nil
}
