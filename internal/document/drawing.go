package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bridle/internal/value"
)

// shapes reads the text, tables, charts and pictures of a slide, or of what floats over a sheet. A slide's title comes apart.
func (f *officeFile) shapes(root element, own links) (title, rest string) {
	var text joined
	// A master's placeholders only show how to fill a slide, and its pictures are logos and backgrounds.
	role, isMaster := "", slices.Contains([]string{"sldMaster", "sldLayout"}, root.name)
	for e := range root.descendants() {
		switch e.name {
		case "sp", "graphicFrame", "pic":
			if role, f.shape = "", (picture{}); e.name == "pic" && !isMaster {
				text.add(0, f.picture(e))
			}
		case "ph":
			if role = cmp.Or(role, e.attr("type")); isMaster {
				role = "hidden"
			}
		case "txBody":
			switch body := f.shapeText(e, own); {
			case role == "sldNum" || role == "hidden":
			case (role == "title" || role == "ctrTitle") && title == "":
				title = body
			default:
				text.add(0, body)
			}
		case "tbl":
			text.add(0, f.shapeTable(e, own))
		case "bg":
			if !isMaster {
				text.add(0, f.background(e))
			}
		default:
			if e.name == "cNvPr" && e.flag("hidden") {
				role = "hidden"
			} else if role != "hidden" && !isMaster {
				text.add(0, f.graphic(e, own))
			}
		}
	}
	return title, text.String()
}

// graphic returns the text of a chart or a diagram if e stands for one, and the mark of a picture once its size is known.
func (f *officeFile) graphic(e element, own links) (text string) {
	switch e.name {
	case "pic", "blipFill", "imagedata", "contentPart": // the last is handwriting
		return f.picture(e)
	case "oleObj", "OLEObject":
		if f.warn(hasEmbedded); e.name == "oleObj" {
			return f.picture(e)
		}
	case "control":
		f.warn(hasControls)
	case "chart":
		return f.chart(own[e.linkID()].target)
	case "relIds":
		f.read(own[e.attr("dm")].target, func(root element) { text = f.shapeText(root, nil) })
	default:
		f.shape.describe(e)
	}
	return text
}

// shapeText reads the paragraphs inside e.
func (f *officeFile) shapeText(e element, own links) string {
	var out styled
	var counts [listLevels]int
	indent, label := 0, ""
	for inner := range e.descendants() {
		text, l := "", look{}
		switch inner.name {
		case "p":
			if indent, label = 0, ""; out.run.Len() > 0 {
				text = "\n"
			}
		case "pPr":
			indent = min(inner.count("lvl"), listLevels-1)
			label = strings.Repeat("  ", indent)
			clear(counts[indent+1:])
		case "buChar":
			label += "- "
		case "buAutoNum":
			label += autoNumber(max(inner.count("startAt"), 1)+counts[indent], inner.attr("type"))
			counts[indent]++
		case "lstStyle":
			inner.skip()
		case "txData": // a title in the newer kinds of chart
			for part := range inner.children() {
				if part.name == "v" {
					text = part.text()
				}
			}
		case "br":
			text = "\n"
		case "oMath":
			text = f.equation(inner)
		case "r", "fld":
			if inner.attr("type") == "slidenum" { // a master's holds only a stand-in
				inner.skip()
			} else if text, l = shapeRun(inner, own); text != "" && f.hold(len(label)) {
				out.add(label, look{})
				label = ""
			}
		}
		if f.hold(len(text)) {
			out.add(text, l)
		}
		label = value.Cut(label, maxLine)
	}
	return out.String()
}

// autoNumber writes a label of a kind such as alphaLcParenR.
func autoNumber(n int, kind string) string {
	formats := map[string]string{"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
	return numeral(n, formats[kind[:min(len(kind), 7)]]) + ". "
}

func shapeRun(e element, own links) (text string, l look) {
	var to link
	symbols := ""
	for inner := range e.descendants() {
		switch inner.name {
		case "rPr":
			baseline, _ := strconv.ParseFloat(strings.TrimSuffix(inner.attr("baseline"), "%"), 64) // none is 0
			l.struck, l.raised, l.lowered = cmp.Or(inner.attr("strike"), "noStrike") != "noStrike", baseline > 0, baseline < 0
		case "latin":
			l.font = inner.attr("typeface")
		case "sym":
			symbols = inner.attr("typeface")
		case "hlinkClick":
			to = own[inner.linkID()]
		case "t":
			text = inner.text()
		}
	}
	return withAddress(inSymbolFont(text, symbols), to), l
}

func (f *officeFile) shapeTable(e element, own links) string {
	var t table
	y, x := 0, 0
	for inner := range e.descendants() {
		switch inner.name {
		case "tr":
			y, x = y+1, 0
		case "tc": // there is one for every place, even under a merged cell
			if x++; !inner.flag("hMerge") && !inner.flag("vMerge") && f.hold(perEntry) {
				t.put(cell{y, x, inner.count("rowSpan"), inner.count("gridSpan"), f.shapeText(inner, own)})
			}
		}
	}
	return t.render(&f.draft, false)
}

// equation writes Office's mathematics on one line, so that a fraction's parts or a power do not run together.
func (f *officeFile) equation(e element) string {
	var out strings.Builder
	opening, closing, items := "(", ")", 0
	for inner := range e.children() {
		switch inner.name {
		case "del", "rPr", "ctrlPr":
		case "t":
			if text := inner.text(); f.hold(len(text)) {
				out.WriteString(text)
			}
		case "dPr", "naryPr":
			sign := map[string]string{"naryPr": "∫"}[inner.name]
			for property := range inner.children() {
				switch v := value.Cut(property.attr("val"), 4); property.name {
				case "begChr":
					opening = v
				case "endChr":
					closing = v
				case "chr":
					sign = v
				}
			}
			out.WriteString(sign)
		default:
			if inner.name == "e" || inner.name == "mr" {
				if items++; items > 1 {
					out.WriteString(map[string]string{"e": ", ", "mr": "; "}[inner.name])
				}
			}
			f.hold(1)
			out.WriteString(equationPart(e.name, inner.name, f.equation(inner)))
		}
	}
	if e.name == "d" {
		return opening + out.String() + closing
	}
	return out.String()
}

func equationPart(whole, part, text string) string {
	switch {
	case text == "":
		return ""
	case part == "sup" || part == "deg":
		return look{raised: true}.spell(text)
	case part == "sub" || part == "lim":
		return look{lowered: true}.spell(text)
	case part == "num":
		return grouped(text) + "/"
	case part == "den":
		return grouped(text)
	case part == "f":
		return "(" + text + ")"
	case whole == "rad" && part == "e":
		return "√" + grouped(text)
	case part == "e" && (whole == "func" || whole == "nary"):
		return " " + text
	}
	return text
}
