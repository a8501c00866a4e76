package document

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// spellOut turns into text what an element says by its attributes alone, which the converter would drop.
func spellOut(node *html.Node) {
	switch node.DataAtom {
	case atom.Input:
		replaceWithText(node, inputText(node))
	case atom.Select:
		replaceWithText(node, chosenOptions(node))
	case atom.Textarea:
		node.DataAtom, node.Data = atom.P, "p"
	case atom.Ol:
		labelItems(node)
	default:
	}
}

func replaceWithText(node *html.Node, text string) {
	for node.FirstChild != nil {
		node.RemoveChild(node.FirstChild)
	}
	if node.DataAtom, node.Data = atom.Span, "span"; text != "" {
		node.AppendChild(&html.Node{Type: html.TextNode, Data: " " + text + " "})
	}
}

func hasAttribute(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func inputText(input *html.Node) string {
	switch strings.ToLower(attribute(input, "type")) {
	case "checkbox", "radio":
		if hasAttribute(input, "checked") {
			return "☒"
		}
		return "☐"
	case "hidden", "password", "submit", "reset", "button", "image":
		return ""
	}
	return attribute(input, "value")
}

// chosenOptions gives what a closed menu shows: its selected options, or else its first.
func chosenOptions(menu *html.Node) string {
	var chosen []string
	first := ""
	for option := range menu.Descendants() {
		if option.DataAtom == atom.Option && option.FirstChild != nil && option.FirstChild.Type == html.TextNode {
			if first = cmp.Or(first, option.FirstChild.Data); hasAttribute(option, "selected") {
				chosen = append(chosen, option.FirstChild.Data)
			}
		}
	}
	if chosen == nil && !hasAttribute(menu, "multiple") {
		return first
	}
	return strings.Join(chosen, ", ")
}

// labelItems writes out the labels of a list that Markdown's numbers cannot give, since other clauses may refer to them.
func labelItems(list *html.Node) {
	items, step := childrenOf(list, atom.Li), 1
	format := map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}[attribute(list, "type")]
	n := 1
	if hasAttribute(list, "reversed") {
		n, step = len(items), -1
	} else if format == "" && !slices.ContainsFunc(items, func(item *html.Node) bool { return hasAttribute(item, "value") }) {
		return
	}
	list.DataAtom, list.Data, n = atom.Ul, "ul", cmp.Or(countOf(attribute(list, "start")), n)
	for _, item := range items {
		n = cmp.Or(countOf(attribute(item, "value")), n)
		item.InsertBefore(&html.Node{Type: html.TextNode, Data: numeral(n, format) + ". "}, item.FirstChild)
		n += step
	}
}

const pixelsPerInch = 96

// pictureOf describes an image, or a drawing that has words in it. Any other drawing is an icon.
func pictureOf(node *html.Node) (p picture, ok bool) {
	inches := func(side string) float64 {
		return float64(countOf(strings.TrimSuffix(attribute(node, side), "px"))) / pixelsPerInch
	}
	p = picture{alt: cmp.Or(attribute(node, "alt"), attribute(node, "aria-label")), area: inches("width") * inches("height")}
	// An empty alt marks an ornament, and a tiny image with none is a spacer or a tracker.
	p.ornament = p.alt == "" && (hasAttribute(node, "alt") || p.area > 0 && min(inches("width"), inches("height")) < 0.1)
	if node.DataAtom == atom.Svg {
		for inner := range node.Descendants() {
			if inner.Type == html.ElementNode && inner.Data == "text" {
				return p, true
			}
		}
	}
	return p, node.DataAtom == atom.Img
}
