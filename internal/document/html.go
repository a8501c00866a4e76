package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridle/internal/value"
)

const maxTags = 500_000

func readHTML(_ context.Context, file []byte, _ int) (Document, error) {
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil || len(file) == 0 {
		return Document{}, err
	}
	if bytes.Count(file, []byte("<")) > maxTags {
		return Document{}, errors.New("it has more than 500,000 tags: split it into several documents")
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
	var d draft
	if d.prepare(page, 0, look{}); d.err != nil {
		return Document{}, d.err
	}
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()))
	// The converter escapes < and > but not &, and only outside code. These undo just that.
	convert.Register.TextTransformer(func(_ converter.Context, text string) string { return strings.ReplaceAll(text, "&", "&amp;") }, converter.PriorityEarly)
	convert.Register.TextTransformer(func(_ converter.Context, text string) string { return html.UnescapeString(text) }, converter.PriorityLate)
	for _, tag := range []string{"nav", "svg", "template"} {
		convert.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	for _, tag := range []string{"tr", "td", "th", "caption"} {
		convert.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	for level := '1'; level <= '6'; level++ {
		convert.Register.RendererFor("h"+string(level), converter.TagTypeBlock, htmlHeading, converter.PriorityEarly)
	}
	convert.Register.RendererFor("table", converter.TagTypeBlock, d.htmlTable, converter.PriorityEarly)
	markdown, err := convert.ConvertNode(page)
	if err != nil {
		return Document{}, fmt.Errorf("its HTML cannot be read: %w", err)
	}
	d.warnIfMostlyPictures(string(markdown))
	return d.markdown(string(markdown))
}

// prepare spells out the look of each text, and refuses nesting that the converter would indent line by line.
func (d *draft) prepare(node *html.Node, depth int, l look) {
	switch node.DataAtom {
	case atom.Table, atom.Blockquote, atom.Ul, atom.Ol:
		if depth++; depth > maxDepth {
			d.fail(errTooDeep)
			return
		}
	case atom.Title:
		if node.FirstChild != nil && node.Namespace == "" {
			d.Title = cmp.Or(d.Title, node.FirstChild.Data)
		}
	case atom.Nav, atom.Template, atom.Noscript: // the converter drops these, so their pictures do not count
		return
	case atom.Img, atom.Svg:
		if p, ok := pictureOf(node); ok {
			replaceWithText(node, d.mark(p))
		}
		return
	default:
	}
	spellOut(node)
	setApart(node)
	if l = htmlLook(node, l); node.Type == html.TextNode {
		var text styled
		text.add(node.Data, l)
		node.Data = text.String()
	}
	for child := range node.ChildNodes() {
		d.prepare(child, depth, l)
	}
}

func styleOf(node *html.Node) string {
	return strings.ToLower(strings.Join(strings.Fields(attribute(node, "style")), ""))
}

// A box that floats to the left is left out, since it may be a word's first letter.
var ownBox, ofBoxes = regexp.MustCompile(`float:right|display:block`), regexp.MustCompile(`display:(inline-)?(flex|grid)`)

// setApart puts spaces around the text of each child that a style attribute takes out of its line.
func setApart(parent *html.Node) {
	all := ofBoxes.MatchString(styleOf(parent))
	for node := range parent.ChildNodes() {
		if node.FirstChild != nil && (all || ownBox.MatchString(styleOf(node))) {
			node.InsertBefore(&html.Node{Type: html.TextNode, Data: " "}, node.FirstChild)
			node.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
	}
}

var fontFamily = regexp.MustCompile(`(?:\A|;)font-family:["']?([^,;"']+)`)

// htmlLook follows tags and style attributes, but no style sheet.
func htmlLook(node *html.Node, l look) look {
	style := styleOf(node)
	l.struck = l.struck || node.DataAtom == atom.S || node.DataAtom == atom.Del || node.DataAtom == atom.Strike || strings.Contains(style, "line-through")
	l.raised = l.raised || node.DataAtom == atom.Sup || strings.Contains(style, "vertical-align:super")
	l.lowered = l.lowered || node.DataAtom == atom.Sub || strings.Contains(style, "vertical-align:sub")
	l.font, _, _ = strings.Cut(cmp.Or(attribute(node, "face"), l.font), ",")
	if found := fontFamily.FindStringSubmatch(style); found != nil {
		l.font = found[1]
	}
	l.font = value.Cut(l.font, maxLine)
	return l
}

func attribute(node *html.Node, name string) string {
	if i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return node.Attr[i].Val
	}
	return ""
}

// htmlHeading stands in for the converter's own, which with escaping off overwrites the letter before a last #, as in C#.
func htmlHeading(ctx converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
	var text bytes.Buffer
	ctx.RenderChildNodes(ctx, &text, node)
	if words := strings.Fields(text.String()); len(words) > 0 {
		if strings.Trim(words[len(words)-1], "#") == "" {
			words = append(words, "#") // Markdown takes a last run of them for the heading's end
		}
		_, _ = w.WriteString("\n\n" + strings.Repeat("#", int(node.Data[1]-'0')) + " " + strings.Join(words, " ") + "\n\n")
	}
	return converter.RenderSuccess
}

func (d *draft) htmlTable(ctx converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
	if arranges(node) {
		return converter.RenderTryNext
	}
	textOf := func(node *html.Node) string {
		var text bytes.Buffer
		ctx.RenderChildNodes(ctx, &text, node)
		return text.String()
	}
	var t table
	y := 0
	for _, group := range footLast(node) {
		if group.DataAtom == atom.Caption {
			_, _ = w.WriteString("\n\n" + textOf(group))
			continue
		}
		rows := childrenOf(group, atom.Tr)
		// takenUntil has, for each column, the row at which a cell from above ends.
		var takenUntil []int
		for i, row := range rows {
			x := 0
			for _, node := range childrenOf(row, atom.Td, atom.Th) {
				for x < len(takenUntil) && takenUntil[x] > i {
					x++
				}
				c := cell{y + i, x, min(max(countOf(attribute(node, "rowspan")), 1), len(rows)-i), min(max(countOf(attribute(node, "colspan")), 1), 1000), textOf(node)}
				if pictures := t.setAside(&c); pictures != "" {
					_, _ = w.WriteString("\n\n" + strings.TrimSpace(pictures))
				}
				if attribute(node, "rowspan") == "0" {
					c.down = len(rows) - i
				}
				if !d.span(c.down*c.across - 1) {
					return converter.RenderSuccess
				}
				takenUntil = append(takenUntil, make([]int, max(x+c.across-len(takenUntil), 0))...)
				for ; x < c.column+c.across; x++ {
					takenUntil[x] = i + c.down
				}
				t.put(c)
			}
		}
		y += len(rows)
	}
	if text := t.render(d, false); d.hold(len(text) / 4) { // an inner table is counted again with each that holds it
		_, _ = w.WriteString("\n\n" + text + "\n\n")
	}
	return converter.RenderSuccess
}

// arranges reports whether a table lays out a page, as those of emails do, and so is read as plain blocks.
func arranges(table *html.Node) bool {
	nests, labelled := false, false
	for node := range table.Descendants() {
		switch node.DataAtom {
		case atom.Table, atom.H1, atom.H2:
			nests = true
		case atom.Th:
			labelled = labelled || node.Parent.Parent != nil && node.Parent.Parent.Parent == table
		default:
		}
	}
	return nests && !labelled
}

func footLast(table *html.Node) []*html.Node {
	return slices.Concat(childrenOf(table, atom.Caption), childrenOf(table, atom.Thead, atom.Tbody), childrenOf(table, atom.Tfoot))
}

func childrenOf(node *html.Node, kinds ...atom.Atom) []*html.Node {
	return slices.DeleteFunc(slices.Collect(node.ChildNodes()), func(child *html.Node) bool { return !slices.Contains(kinds, child.DataAtom) })
}
