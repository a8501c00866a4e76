package document

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bridle/internal/value"
)

// A workbook is read cell by cell as it streams by. A library that builds each sheet's whole grid cannot be used on
// untrusted files: 12 KB of cells in the last column would take over 1 GiB.
type workbook struct {
	*officeFile
	from1904 bool
	texts    []string
	styles   []cellStyle
	shown    int
	// margins has the texts of the printed pages' headers and footers.
	margins map[string]bool
}

type cellStyle struct {
	format numberFormat
	look   look
}

func readWorkbook(f *officeFile, main string) {
	w, own := &workbook{officeFile: f, margins: map[string]bool{}}, f.linksOf(main)
	type sheet struct{ name, part string }
	var sheets []sheet
	var hidden, unread []string
	f.require(main, "workbook", func(root element) {
		for e := range root.descendants() {
			switch {
			case e.name == "workbookPr":
				w.from1904 = w.from1904 || e.flag("date1904")
			case e.name != "sheet" || !f.hold(perEntry+len(e.attr("name"))):
			case cmp.Or(e.attr("state"), "visible") != "visible":
				hidden = append(hidden, e.attr("name"))
			case own[e.linkID()].kind != "":
				sheets = append(sheets, sheet{unescape(e.attr("name")), own[e.linkID()].target})
			}
		}
	})
	f.read(own.beside(main, "styles"), w.readStyles)
	f.read(own.beside(main, "sharedStrings"), func(root element) {
		for e := range root.children() {
			if e.name == "si" && f.hold(1) {
				w.texts = append(w.texts, w.richText(e))
			}
		}
	})
	for _, s := range sheets {
		var text joined
		if f.parts[s.part] == nil {
			f.fail(errDamaged)
		}
		f.read(s.part, func(root element) { text.add(0, w.sheet(root)) })
		beside := f.linksOf(s.part)
		f.warnOfUnread(beside)
		for _, drawing := range beside.all("drawing") {
			own := f.linksOf(drawing)
			f.read(drawing, func(root element) {
				_, shown := f.shapes(root, own)
				text.add(0, shown)
			})
		}
		if f.mostlyPictures(text.String()) {
			unread = append(unread, s.name)
		}
		if text.Len() > 0 {
			f.part("Sheet: " + s.name)
			f.add(text.String())
		}
	}
	if len(w.margins) > 0 {
		f.part(pageMargins)
		f.add(strings.Join(slices.Sorted(maps.Keys(w.margins)), "\n\n"))
	}
	warnOf(&f.draft, "These sheets are mostly pictures, and what those show is not in the text", unread)
	warnOf(&f.draft, "These sheets are hidden, and so are left out", hidden)
}

func (w *workbook) readStyles(root element) {
	formats := map[int]numberFormat{}
	var fonts []look
	for list := range root.children() {
		for e := range list.descendants() {
			switch list.name + "/" + e.name {
			case "numFmts/numFmt":
				formats[e.count("numFmtId")] = parseFormat(e.attr("formatCode"))
				w.hold(perEntry + len(e.attr("formatCode")))
			case "fonts/font":
				fonts = append(fonts, fontLook(e))
				w.hold(perEntry)
			case "cellXfs/xf":
				id, style := e.count("numFmtId"), cellStyle{}
				if _, ok := formats[id]; !ok {
					formats[id] = parseFormat(builtInFormat(id))
				}
				if style.format = formats[id]; e.count("fontId") < len(fonts) {
					style.look = fonts[e.count("fontId")]
				}
				w.styles = append(w.styles, style)
				w.hold(4 * perEntry)
			}
		}
	}
}

func fontLook(font element) (l look) {
	for e := range font.children() {
		switch e.name {
		case "strike":
			l.struck = e.on()
		case "vertAlign":
			l.raised, l.lowered = e.attr("val") == "superscript", e.attr("val") == "subscript"
		case "name", "rFont":
			l.font = value.Cut(e.attr("val"), maxLine)
		}
	}
	return l
}

// ownLook starts a text whose runs have their own fonts, so that its cell's font does not apply. XML cannot hold it.
const ownLook = "\x00"

func (w *workbook) richText(e element) string {
	var out styled
	l, prefix := look{}, ""
	for inner := range e.descendants() {
		switch inner.name {
		case "rPh": // how to pronounce the text
			inner.skip()
		case "r":
			l = look{}
		case "rPr":
			l, prefix = fontLook(inner), ownLook
		case "t":
			if text := unescape(inner.text()); w.hold(len(text)) {
				out.add(text, l)
			}
		}
	}
	return prefix + out.String()
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape reads the way in which Excel writes characters that XML does not allow.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(code))
	})
}

func (w *workbook) sheet(root element) string {
	var t table
	var merges []cell
	y, x := 0, 0
	for e := range root.descendants() {
		switch e.name {
		case "oleObjects":
			w.warn(hasEmbedded)
			e.skip()
		case "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
			if text := marginText(e.text()); text != "" && w.hold(len(text)) {
				w.margins[text] = true
			}
		case "extLst", "controls":
			e.skip()
		case "row":
			y, x = cmp.Or(e.count("r"), y+1), 0
		case "c":
			_, column := placeOf(e.attr("r"))
			x = cmp.Or(column, x+1)
			if text := w.value(e); text != "" && w.hold(perEntry+1) {
				t.put(cell{row: y, column: x, text: text})
			}
		case "mergeCell":
			from, to, _ := strings.Cut(e.attr("ref"), ":")
			top, left := placeOf(from)
			if bottom, right := placeOf(to); w.hold(perEntry) {
				merges = append(merges, cell{row: top, column: left, down: max(bottom-top+1, 1), across: max(right-left+1, 1)})
			}
		}
	}
	byPlace := func(a, b cell) int { return cmp.Or(a.row-b.row, a.column-b.column) }
	slices.SortStableFunc(t, byPlace)
	for _, merge := range merges {
		if i, ok := slices.BinarySearchFunc(t, merge, byPlace); ok {
			t[i].down, t[i].across = merge.down, merge.across
		}
	}
	return t.render(&w.draft, false)
}

// marginCode matches a font, a colour, a size, or a letter that stands for a field, a style or a side of the page.
var marginCode = regexp.MustCompile(`&(?:"[^"]*"|K[\dA-Fa-f+-]{6}|\d+|.)`)

// pageCount matches what is left of "Page 1 of 2", which Excel offers for every sheet.
var pageCount = regexp.MustCompile(`(?i)\A(?:page|of|[\s/-])*\z`)

func marginText(text string) string {
	text = marginCode.ReplaceAllStringFunc(unescape(text), func(code string) string {
		return map[string]string{"&&": "&", "&L": " ", "&C": " ", "&R": " "}[code]
	})
	return pageCount.ReplaceAllString(strings.Join(strings.Fields(text), " "), "")
}

// placeOf reads a reference such as B7.
func placeOf(reference string) (row, column int) {
	letters := strings.TrimRight(reference, "0123456789")
	for _, letter := range strings.ToUpper(letters[:min(len(letters), 4)]) {
		if letter >= 'A' && letter <= 'Z' {
			column = column*26 + int(letter-'A') + 1
		}
	}
	return countOf(reference[len(letters):]), column
}

// value returns what a cell holds: a formula's saved result, or the formula where no program has worked it out.
func (w *workbook) value(c element) string {
	var style cellStyle
	if i := c.count("s"); i < len(w.styles) {
		style = w.styles[i]
	}
	text, formula, inline := "", "", false
	for e := range c.children() {
		switch e.name {
		case "v":
			if !inline {
				text = e.text()
			}
		case "is":
			text, inline = w.richText(e), true
		case "f":
			formula = "=" + cmp.Or(e.text(), "…") // one that is shared with other cells is not written out
		}
	}
	switch kind := c.attr("t"); {
	case text == "" && kind != "str":
		text, style.look = formula, look{}
		w.hold(len(text))
	case inline:
	case kind == "e" && c.attr("vm") != "": // the error is for programs that do not know such a value
		w.warn("Some of its cells hold a picture or linked data, which is not read.")
		text, style.look = w.mark(picture{}), look{}
	case kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || i < 0 || i >= len(w.texts) {
			w.fail(errDamaged)
			return ""
		}
		text = w.texts[i]
		w.repeated(len(text))
	case kind == "b":
		text = map[bool]string{true: "TRUE", false: "FALSE"}[text == "1" || text == "true"]
	case kind == "" || kind == "n":
		text, style.look.font = style.format.show(text, w.from1904), ""
		w.hold(len(text))
	default:
		text = unescape(text)
		w.hold(len(text))
	}
	if text, own := strings.CutPrefix(text, ownLook); own {
		return text
	}
	text, style.look.font = inFont(text, style.look.font), ""
	return style.look.spell(text)
}

// repeated counts a shared text each time that a cell shows it.
func (w *workbook) repeated(bytes int) {
	if w.shown += bytes; w.shown > MaxText {
		w.fail(errTooMuchText)
	}
}
