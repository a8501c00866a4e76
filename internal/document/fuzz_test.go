package document

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// storable reads a file, and checks that PostgreSQL and a prompt can take what comes of it.
func storable(t *testing.T, name string, file []byte) (text string, err error) {
	t.Helper()
	d, err := read(t, name, string(file))
	for _, p := range d.Passages {
		if all := d.Title + p.Heading + p.Text; !utf8.ValidString(all) || strings.Contains(all, "\x00") || p.Text == "" || len(p.Text) > passageSize {
			t.Fatalf("the passage %q of %q", p, d.Title)
		}
		text += p.Text
	}
	return text, err
}

func unspaced(text string) string { return strings.Join(strings.Fields(tidy(text)), "") }

func FuzzText(f *testing.F) {
	f.Add("One. Two。\r\n\r\nThree\u00a0é", uint8(200))
	f.Fuzz(func(t *testing.T, part string, times uint8) {
		file := strings.Repeat(part, int(times))
		if text, err := storable(t, "a.txt", []byte(file)); err == nil && utf8.ValidString(file) && unspaced(unspaced(text)) != unspaced(unspaced(file)) {
			t.Fatalf("%q became %q", file, text)
		}
	})
}

// Whatever comes before it, a last paragraph is kept.
func FuzzMarkdown(f *testing.F) {
	f.Add("---\ntitle: |\n  A\nversion: 1.10\n---\n# One #\nTwo\n===\n```\n# code\n")
	f.Fuzz(func(t *testing.T, file string) {
		if text, err := storable(t, "a.md", []byte(file+"\n\nneedle")); err == nil && utf8.ValidString(file) && !strings.Contains(text, "needle") {
			t.Fatalf("the end is missing from %q", text)
		}
	})
}

func FuzzHTML(f *testing.F) {
	f.Add([]byte(`<meta charset=latin1><title>A</title><h2>B&#0;</h2><table><tr><td colspan=2>1<td rowspan=2>2</table><ol start=3><li><pre>x</pre>`))
	f.Fuzz(func(t *testing.T, file []byte) { _, _ = storable(t, "a.html", file) })
}

// keeps checks that the text which a file starts with is read, whatever follows it.
func keeps(t *testing.T, name, file string) {
	if text, err := storable(t, name, []byte(file)); err == nil && !strings.Contains(text, "needle") {
		t.Fatalf("the start is missing from %q", text)
	}
}

func FuzzWord(f *testing.F) {
	f.Add(`<p><pPr><pStyle val="h"/><numId val="1"/></pPr><r><t>A</t><sym font="Symbol" char="6D"/></r><oMath><d><e/></d></oMath></p><tbl>`+wordRow(`<gridSpan val="2"/>!a`, "b")+wordRow("<vMerge/>!", "1")+"</tbl>",
		`<style styleId="h"><name val="heading 1"/></style>`, `<num numId="1"><lvl ilvl="0"><numFmt val="lowerRoman"/><lvlText val="%1"/></lvl></num>`)
	f.Fuzz(func(t *testing.T, body, styles, lists string) {
		keeps(t, "a.docx", wordOf(`<p><r><rPr><vanish val="0"/><rFonts ascii="a"/></rPr><t>needle</t></r></p>`+body, "word/styles.xml", "<a>"+styles+"</a>", "word/numbering.xml", "<a>"+lists+"</a>"))
	})
}

func FuzzWorkbook(f *testing.F) {
	f.Add(`<numFmts><numFmt numFmtId="9" formatCode="0.0"/></numFmts><cellXfs><xf numFmtId="9"/></cellXfs>`, "<si><t>a</t></si>",
		sheetRow("a", "b")+`<row r="4"><c r="B4" t="s"><v>0</v></c><c><v>1</v></c></row><mergeCell ref="A1:B2"/>`)
	f.Fuzz(func(t *testing.T, styles, shared, sheet string) {
		_, _ = storable(t, "a.xlsx", []byte(workbookOf(styles, shared, sheet)))
	})
}

func FuzzNumberFormat(f *testing.F) {
	f.Add(`[$€-407]#,##0.00\ "a";[Red]0`, "-1234.5")
	f.Add("[h]:mm:ss d/m/yy", "46826.5")
	f.Fuzz(func(t *testing.T, code, stored string) {
		if shown := parseFormat(code).show(stored, false); stored != "" && shown == "" {
			t.Fatalf("%q as %q shows nothing", stored, code)
		}
	})
}

func FuzzSlides(f *testing.F) {
	f.Add(`<sp><ph type="title"/><txBody><p><pPr lvl="1"><buAutoNum type="alphaLcPeriod"/></pPr><r><t>a</t></r></p></txBody></sp><chart r:id="chart"/><tbl><tr><tc rowSpan="2">` + para("b") + "</tc></tr></tbl>")
	f.Fuzz(func(t *testing.T, shapes string) {
		keeps(t, "a.pptx", slidesOf("<sld><sp><txBody>"+para("needle")+"</txBody></sp>"+shapes+"</sld>"))
	})
}

func FuzzChart(f *testing.F) {
	f.Add(chartPart)
	f.Add(`<a><data id="0"><strDim><lvl><pt>a</pt></lvl><lvl/></strDim><numDim><pt>1</pt></numDim></data><series><dataId val="0"/></series></a>`)
	f.Fuzz(func(t *testing.T, chart string) {
		keeps(t, "a.docx", wordOf(para("needle")+`<p><r><drawing><chart r:id="chart"/></drawing></r></p>`, "word/_rels/document.xml.rels", linking("chart", "c.xml"), "word/c.xml", chart))
	})
}

// hasAll checks that a text has the first n marked ones.
func hasAll(t *testing.T, text string, n int) {
	for i := range n {
		if !strings.Contains(text, fmt.Sprint(" ", i, ";")) {
			t.Fatalf("%d is missing from %q", i, text)
		}
	}
}

// marked is a text that can be found again. Some are figures, and some as long as prose.
func marked(i int, kind byte) string {
	return fmt.Sprint([]string{"# ", "a ", "a longer line of running text "}[kind%3], i, ";")
}

// However a page's words lie, none is lost.
func FuzzLayout(f *testing.F) {
	f.Add([]byte{0, 9, 4, 1, 20, 9, 4, 1, 0, 7, 4, 0, 21, 7, 3, 0, 0, 5, 30, 2})
	f.Add([]byte{0, 0, 0, 128, 20, 0, 0, 128, 40, 0, 0, 128, 0, 0, 0, 129, 0, 4, 0, 129, 0, 8, 0, 129, 2, 5, 4, 1, 22, 5, 4, 1, 2, 1, 4, 1, 22, 1, 4, 1})
	f.Fuzz(func(t *testing.T, places []byte) {
		var words []word
		var rules []box
		for ; len(places) >= 4; places = places[4:] {
			x, y := float64(places[0])*3, float64(places[1])*6
			if places[3] >= 128 {
				rules = append(rules, []box{{x, y, x, y + 500}, {x, y, x + 500, y}}[places[3]%2])
				continue
			}
			words = append(words, word{box: box{x, y, x + float64(places[2])*3, y + float64(places[3]%4)*5}, text: marked(len(words), places[3]), joint: joint(places[3] / 4 % 3)})
		}
		l := layout{draft: new(draft)}
		for range 2 {
			if text := l.page(fillGaps(words), rules); l.err == nil {
				hasAll(t, text, len(words))
			}
		}
	})
}

// However a table's cells lie and are merged, none is lost.
func FuzzTable(f *testing.F) {
	f.Add([]byte{0, 0, 2, 1, 0, 1, 8, 1, 1, 1, 0, 1, 1, 2, 0, 1, 2, 0, 0, 0})
	f.Fuzz(func(t *testing.T, places []byte) {
		var cells table
		for ; len(places) >= 4 && len(cells) < 100; places = places[4:] {
			cells.put(cell{int(places[0] % 16), int(places[1] % 16), int(places[2] % 4), int(places[2] / 4 % 4), marked(len(cells), places[3]%2)})
		}
		for _, asRecords := range []bool{false, true} {
			hasAll(t, slices.Clone(cells).render(new(draft), asRecords), len(cells))
		}
	})
}

// A table is read with each cell under its own column, whatever the cells hold and whichever separator it has.
func FuzzCSV(f *testing.F) {
	f.Add("Pro, annual", "1,50", uint8(1))
	f.Fuzz(func(t *testing.T, a, b string, separator uint8) {
		_, _ = storable(t, "a.csv", []byte(a+"\n"+b))
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t|"[separator%4])
		if _ = w.WriteAll([][]string{{"plan", "price"}, {"a" + a, "b" + b}, {"c" + b, "d" + a}}); !utf8.ValidString(a) || !utf8.ValidString(b) || strings.ContainsAny(a+b, "\x00\r\n") || len(a+b) > 1000 {
			return
		}
		text, err := storable(t, "a.csv", file.Bytes())
		if want := "plan:a" + a + "|price:b" + b + "plan:c" + b + "|price:d" + a; err != nil || unspaced(unspaced(text)) != unspaced(unspaced(want)) {
			t.Fatalf("%q became %q (%v)", file.String(), text, err)
		}
	})
}
