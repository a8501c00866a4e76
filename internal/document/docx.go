package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"bridle/internal/value"
)

// A wordFile is read as it stands with all tracked changes accepted.
type wordFile struct {
	*officeFile
	links  links
	styles map[string]wordStyle
	lists  wordLists
}

// A wordStyle is what a style, or a paragraph itself, sets.
type wordStyle struct {
	look look
	// level is a heading's, from 1.
	level int
	// list and indent say which level of which list the paragraph is in.
	list   string
	indent int
}

func readWord(f *officeFile, main string) {
	own := f.linksOf(main)
	w := &wordFile{officeFile: f, links: own, styles: map[string]wordStyle{}}
	f.read(own.beside(main, "styles"), w.readStyles)
	f.read(own.beside(main, "numbering"), w.readLists)
	f.require(main, "document", func(root element) {
		w.blocks(root, func(level int, text string) {
			if level > 0 {
				f.heading(level, text)
			} else {
				f.add(text)
			}
		})
	})
	f.warnIfMostlyPictures(f.whole.String())
	w.aside("Footnotes", []string{own.beside(main, "footnotes")}, w.notes(""))
	w.aside("Endnotes", []string{own.beside(main, "endnotes")}, w.notes("e"))
	w.aside(pageMargins, append(own.all("header"), own.all("footer")...), func(root element) string {
		return withoutPictures(w.text(root)) // which are logos
	})
}

// aside adds what stands in other parts, under a heading of its own.
func (w *wordFile) aside(heading string, parts []string, read func(root element) string) {
	seen := map[string]bool{"": true}
	for _, name := range parts {
		w.links = w.linksOf(name)
		w.read(name, func(root element) {
			if text := read(root); !seen[text] {
				if seen[text] = true; len(seen) == 2 {
					w.part(heading)
				}
				w.add(text)
			}
		})
	}
}

func (w *wordFile) notes(prefix string) func(element) string {
	return func(root element) string {
		var notes []string
		for note := range root.children() {
			if text := w.text(note); text != "" {
				notes = append(notes, "[^"+prefix+strconv.Itoa(note.count("id"))+"]: "+text)
			}
		}
		return strings.Join(notes, "\n\n")
	}
}

func (w *wordFile) readStyles(root element) {
	for e := range root.children() {
		if e.name != "style" || !w.hold(perEntry) {
			continue
		}
		var style wordStyle
		named := 0
		for inner := range e.children() {
			switch inner.name {
			case "name": // ids are in the author's language, and names are not
				name, n := strings.ToLower(inner.attr("val")), 0
				if _, err := fmt.Sscanf(name, "heading %1d", &n); err == nil || name == "title" {
					named = min(max(n, 0)+1, len(w.trail))
				}
			case "basedOn":
				style = w.styles[inner.attr("val")]
			case "pPr":
				style = w.paragraphStyle(inner, style)
			case "rPr":
				style.look = w.runLook(inner, style.look)
			}
		}
		style.level = cmp.Or(named, style.level)
		w.styles[e.attr("styleId")] = style
	}
}

func (w *wordFile) paragraphStyle(properties element, style wordStyle) wordStyle {
	for e := range properties.descendants() {
		switch e.name {
		case "pPrChange", "rPr", "sectPr", "numberingChange":
			e.skip()
		case "pStyle":
			style = w.styles[e.attr("val")]
		case "outlineLvl":
			if style.level = min(e.count("val")+2, len(w.trail)); e.count("val") >= 9 {
				style.level = 0
			}
		case "numId":
			style.list = e.attr("val")
		case "ilvl":
			style.indent = min(e.count("val"), listLevels-1)
		}
	}
	return style
}

func (w *wordFile) runLook(properties element, l look) look {
	for e := range properties.children() {
		switch e.name {
		case "rStyle":
			if styled := w.styles[e.attr("val")].look; styled != (look{}) {
				l = styled
			}
		case "strike":
			l.struck = e.on()
		case "dstrike":
			l.struck = l.struck || e.on()
		case "vanish":
			l.hidden = e.on()
		case "vertAlign":
			l.raised, l.lowered = e.attr("val") == "superscript", e.attr("val") == "subscript"
		case "position": // in half points. Less only sets text straight beside a picture or an equation.
			shift, _ := strconv.Atoi(e.attr("val"))
			l.raised, l.nudgedDown = l.raised || shift >= 5, shift <= -2
		case "rFonts":
			l.font = cmp.Or(e.attr("ascii"), e.attr("hAnsi"), l.font)
		}
	}
	return l
}

// blocks gives each paragraph and table inside e, with its level if it is a heading.
func (w *wordFile) blocks(e element, add func(level int, text string)) {
	for inner := range e.descendants() {
		w.block(inner, add)
	}
}

func (w *wordFile) block(e element, add func(level int, text string)) {
	switch e.name {
	case "del", "moveFrom":
		e.skip()
	case "p":
		w.paragraph(e, add)
	case "tbl":
		add(0, w.table(e))
	case "altChunk":
		w.warn(hasEmbedded)
	}
}

// joined collects blocks as one text.
type joined struct{ strings.Builder }

func (j *joined) add(_ int, text string) {
	if text = strings.TrimSpace(text); text != "" {
		if j.Len() > 0 {
			text = "\n\n" + text
		}
		_, _ = j.WriteString(text)
	}
}

func (w *wordFile) text(e element) string {
	var text joined
	w.blocks(e, text.add)
	return text.String()
}

// A wordParagraph has its own text, and the text boxes and charts that are anchored in it.
type wordParagraph struct {
	style    wordStyle
	text     styled
	anchored joined
}

func (w *wordFile) paragraph(e element, add func(level int, text string)) {
	var p wordParagraph
	w.runs(e, &p, &p.text)
	label, text := w.lists.next(p.style.list, p.style.indent), p.text.String()
	if strings.TrimSpace(text) != "" && w.hold(len(label)) {
		if label != "" && (p.style.level == 0 || label != "-") {
			text = strings.Repeat("  ", p.style.indent) + label + " " + text
		}
		add(p.style.level, text)
	}
	if p.anchored.Len() > 0 {
		add(0, p.anchored.String())
	}
}

func (w *wordFile) runs(e element, p *wordParagraph, out *styled) {
	for inner := range e.descendants() {
		switch inner.name {
		case "del", "moveFrom":
			inner.skip()
		case "pPr":
			p.style = w.paragraphStyle(inner, p.style)
		case "r":
			w.run(inner, p, out)
		case "hyperlink":
			var text styled
			w.runs(inner, p, &text)
			linked := withAddress(text.String(), w.links[inner.linkID()])
			w.hold(len(linked) - len(text.String()))
			out.add(linked, look{})
		case "oMath":
			out.add(w.equation(inner), look{})
		case "p", "tbl":
			w.block(inner, p.anchored.add)
		}
	}
}

var wordBreaks = map[string]string{"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

func (w *wordFile) run(e element, p *wordParagraph, out *styled) {
	l := p.style.look
	for inner := range e.descendants() {
		text, shown := wordBreaks[inner.name], l
		switch inner.name {
		case "rt": // how to pronounce the text beside it
			inner.skip()
		case "rPr":
			l = w.runLook(inner, l)
		case "t":
			text = inner.text()
		case "sym", "symEx":
			code, _ := strconv.ParseInt(inner.attr("char"), 16, 32) // no code is no sign
			text, shown.font = string(rune(code)), inner.attr("font")
		case "footnoteReference":
			text, shown = "[^"+strconv.Itoa(inner.count("id"))+"]", look{}
		case "endnoteReference":
			text, shown = "[^e"+strconv.Itoa(inner.count("id"))+"]", look{}
		case "commentReference":
			w.warn(hasComments)
		case "checkBox", "ddList":
			text, shown = formField(inner), look{}
		case "drawing", "pict", "object":
			out.add(w.drawing(inner, p), look{hidden: l.hidden, struck: l.struck})
		}
		if w.hold(len(text)) {
			out.add(text, shown)
		}
	}
}

// formField returns the state of a check box, or the choice in a list.
func formField(e element) string {
	var choices []string
	chosen := 0
	if e.name == "checkBox" {
		choices = []string{"☐", "☒"}
	}
	for inner := range e.children() {
		switch {
		case inner.name == "listEntry" && len(choices) < 1000:
			choices = append(choices, value.Cut(inner.attr("val"), maxLine))
		case inner.name == "result":
			chosen = inner.count("val")
		case e.name == "checkBox" && (inner.name == "default" || inner.name == "checked"):
			if chosen = 0; inner.on() {
				chosen = 1
			}
		}
	}
	if chosen < len(choices) {
		return choices[chosen]
	}
	return ""
}

// drawing returns the marks of its pictures, which stand in the line. Any text follows the paragraph.
func (w *wordFile) drawing(e element, p *wordParagraph) string {
	var marks strings.Builder
	w.shape = picture{}
	for inner := range e.descendants() {
		switch inner.name {
		case "txbxContent":
			w.blocks(inner, p.anchored.add)
		case "textpath": // WordArt, such as a watermark
			if w.hold(len(inner.attr("string"))) {
				p.anchored.add(0, inner.attr("string"))
			}
		default:
			if text := w.graphic(inner, w.links); onlyPictures(text) {
				marks.WriteString(text)
			} else {
				p.anchored.add(0, text)
			}
		}
	}
	return marks.String()
}

func (w *wordFile) table(e element) string {
	var t table
	var text joined
	// above has, for each column, the cell that a merge from above continues.
	above, y, x := map[int]int{}, 0, 0
	for inner := range e.descendants() {
		switch inner.name {
		case "tr":
			y, x = y+1, 0
		case "trPrChange", "tblPrChange":
			inner.skip()
		case "gridBefore":
			x = inner.count("val")
		case "tc":
			c, continues := w.cell(inner)
			c.row, c.column = y, x
			text.add(0, t.setAside(&c))
			i, merged := above[x]
			switch {
			case continues == "vMerge" && merged && c.text == "":
				t[i].down = y - t[i].row + 1
			case continues == "hMerge" && c.text == "" && len(t) > 0 && t[len(t)-1].row == y && t[len(t)-1].column+t[len(t)-1].across == x:
				t[len(t)-1].across += c.across
			default:
				before := len(t)
				delete(above, x)
				if t.put(c); len(t) > before && w.hold(perEntry) {
					above[x] = before
				}
			}
			x += c.across
		}
	}
	text.add(0, t.render(&w.draft, false))
	return text.String()
}

// cell also says by which kind of merge the cell continues another.
func (w *wordFile) cell(e element) (c cell, continues string) {
	var text joined
	c.across = 1
	for inner := range e.descendants() {
		switch inner.name {
		case "tcPrChange":
			inner.skip()
		case "gridSpan":
			c.across = max(inner.count("val"), 1)
		case "vMerge", "hMerge":
			if inner.attr("val") != "restart" {
				continues = inner.name
			}
		default:
			w.block(inner, text.add)
		}
	}
	c.text = text.String()
	return c, continues
}
