package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxTags  = 500_000
	maxCells = 1_000_000
)

func readHTML(_ context.Context, file []byte) (Document, error) {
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
	if err := new(layout).measure(page, 0); err != nil {
		return Document{}, err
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
	return sections(d, html.UnescapeString(string(markdown)))
}

// A layout measures what the converter would spell out: each table as a full grid, and each line with its indent.
type layout struct{ cells float64 }

func (l *layout) measure(node *html.Node, depth int) error {
	switch node.DataAtom {
	case atom.Table:
		l.cells += gridOf(node)
		fallthrough
	case atom.Blockquote, atom.Ul, atom.Ol:
		depth++
	default:
	}
	if depth > maxDepth {
		return errTooDeep
	} else if l.cells > maxCells {
		return errors.New("its tables span more than 1,000,000 cells")
	}
	for child := range node.ChildNodes() {
		if err := l.measure(child, depth); err != nil {
			return err
		}
	}
	return nil
}

func gridOf(table *html.Node) float64 {
	var rows, height, width, widest, spanned float64
	for node := range table.Descendants() {
		switch node.DataAtom {
		case atom.Tr:
			rows, width = rows+1, 0
		case atom.Td, atom.Th:
			across, down := span(node, "colspan"), span(node, "rowspan")
			width, spanned = width+across, spanned+across*down
			height, widest = max(height, rows+down-1), max(widest, width)
		default:
		}
	}
	return max(max(rows, height)*widest, spanned)
}

func span(cell *html.Node, name string) float64 {
	for _, attribute := range cell.Attr {
		if n, err := strconv.Atoi(attribute.Val); attribute.Key == name && err == nil {
			return float64(max(1, n))
		}
	}
	return 1
}
