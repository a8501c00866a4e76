// Package markdown reads the Markdown that models write, in one way for pages, mail and chat.
package markdown

import (
	"io"
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// dialect has no parsers for raw HTML, so markup in a model's text stays text.
var dialect = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewCodeBlockParser(), 900), util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500)),
		parser.WithASTTransformers(util.Prioritized(imagesAsLinks{}, 100), util.Prioritized(navigable{}, 200)))),
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

// imagesAsLinks keeps a page from fetching an address that a model chose.
type imagesAsLinks struct{}

func (imagesAsLinks) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	for _, image := range Within[*ast.Image](document) {
		link := ast.NewLink()
		link.Destination = image.Destination
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
}

// navigable suits a text to screen readers and keyboards. Its headings go below the page's own, with
// no level skipped, and its tables, which may scroll, take the focus.
type navigable struct{}

func (navigable) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var above []int
	for _, heading := range Within[*ast.Heading](document) {
		above = append(slices.DeleteFunc(above, func(level int) bool { return level >= heading.Level }), heading.Level)
		heading.Level = min(1+len(above), 6)
	}
	for _, wide := range Within[*table.Table](document) {
		wide.SetAttributeString("tabindex", "0")
	}
}

// WriteHTML writes a text for one of Bridle's pages, with each link's destination put through relink.
func WriteHTML(w io.Writer, source string, relink func(destination string) string) error {
	written := []byte(source)
	root := dialect.Parser().Parse(text.NewReader(written))
	for _, link := range Within[*ast.Link](root) {
		link.Destination = []byte(relink(string(link.Destination)))
	}
	return dialect.Renderer().Render(w, written, root)
}

// Within lists the nodes of one type, from root down, in the order of the text.
func Within[T ast.Node](root ast.Node) (found []T) {
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the walker returns no error
		if wanted, ok := node.(T); ok && entering {
			found = append(found, wanted)
		}
		return ast.WalkContinue, nil
	})
	return found
}
