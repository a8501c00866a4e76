package document

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// A reading is what a collection keeps of a file.
type reading struct {
	Title, Version, Effective, Warning string
	Passages                           []Passage
}

func read(t testing.TB, name, file string) (reading, error) {
	d, err := Read(t.Context(), name, []byte(file))
	if err != nil {
		return reading{}, err
	}
	passages, err := d.Passages()
	return reading{d.Title, d.Version, d.Effective, d.Warning, passages}, err
}

func reads(t *testing.T, name, file string, want reading) {
	t.Helper()
	got, err := read(t, name, file)
	if difference := cmp.Diff(want, got); err != nil || difference != "" {
		t.Errorf("%s %.80q: %v\n%s", name, file, err, difference)
	}
}

// readsAsSaved also tries the file as Windows, old Macs and spreadsheets save it.
func readsAsSaved(t *testing.T, name, file string, want reading) {
	t.Helper()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "\n", "\r"), wide} {
		reads(t, name, saved, want)
	}
}

// says checks a file's whole text, followed by its warning.
func says(t *testing.T, name, file, want string) {
	t.Helper()
	d, err := Read(t.Context(), name, []byte(file))
	if difference := cmp.Diff(want, strings.TrimSpace(d.Text+d.Warning)); err != nil || difference != "" {
		t.Errorf("%s %.80q: %v\n%s", name, file, err, difference)
	}
}

func sample(t testing.TB, name string) string {
	file, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func TestSamplesKeepTheirMeaning(t *testing.T) {
	for name, want := range map[string]string{
		"symbol.docx":        "Add 20 µl of buffer.",
		"struck.docx":        "Notice is ~~60~~90 days.",
		"power.docx":         "At most 10⁹ rows.",
		"merged-across.docx": "| Room | Monday | Tuesday | Wednesday |\n|---|---|---|---|\n| Studio | booked | booked | free |",
		"empty-corner.csv":   "North | Q1: 10 | Q2: 20\n\nSouth | Q1: 30 | Q2: 40\n\nWest | Q1: 50 | Q2: 60",
		"semicolons.csv":     "Ware: Mehl | Gewicht, kg: 2,5\n\nWare: Salz | Gewicht, kg: 0,5",
		"inch-mark.csv":      "Part: Pipe 12\" steel | Price: 8\n\nPart: Valve | Price: 3",
		"list-in-cell.html":  "| Tier | Users | Fee |\n|---|---|---|\n| Small | One; Two | 9 |\n| Large | 7 | 35 |",
		"ledger.pdf":         "## Page 1\n\n| Entry | In | Out |\n|---|---|---|\n| Rent |  | 750 |\n| Sale | 750 |  |",
		"line-end.pdf":       "## Page 1\n\nFor travel, use form TR-118.",
		"stamped-scan.pdf":   "## Page 1\n\nScanned by a sample app\nThese pages are mostly pictures, as a scan is, and what those show is not in the text: 1.",
		"dates.xlsx":         "## Sheet: About\n\nSample data\n\n## Sheet: Terms\n\n| Contract | Ends |\n|---|---|\n| Lease | 2028-03-14 |",
	} {
		says(t, name, sample(t, name), want)
	}
}

func TestMarkdown(t *testing.T) {
	readsAsSaved(t, "a.MD", "---\nversion: 1.10\neffective: 2030-01-02\ntags: [a]\n---\n# Refunds #\nCafé\n\nWindow\n------\n```\n# code\n```\n### Not for gifts\n## Cards\n### Debit\nFive days.", reading{
		Title: "Refunds", Version: "1.10", Effective: "2030-01-02",
		Passages: []Passage{{"", "Café"}, {"Window", "```\n# code\n```"}, {"Window › Not for gifts", "Not for gifts"}, {"Cards › Debit", "Five days."}},
	})
	reads(t, "a.md", "##\u00a0Fees\nNone.", reading{Title: "a", Passages: []Passage{{"Fees", "None."}}})
	says(t, "a.md", "[fees]: /fees\n---\nSee [fees].", "[fees]: /fees\n---\nSee [fees].")
	readsAsSaved(t, "dir/a.txt", "# one\ntwo\n", reading{Title: "a", Passages: []Passage{{"", "# one\ntwo"}}})
}

func TestEachPassageOfALongTableNamesItsColumns(t *testing.T) {
	var html, word, sheet, wide string
	for i := range 300 {
		html += fmt.Sprintf("<tr><td>Bin%d<td>%d", i, i)
		word += wordRow(fmt.Sprint("Bin", i), fmt.Sprint(i))
		sheet += sheetRow(fmt.Sprint("Bin", i), fmt.Sprint(i))
		wide += fmt.Sprintf("| Bin%d | %s | %[2]s |\n", i, strings.Repeat("x", 900))
	}
	for name, file := range map[string]string{
		"a.md": sample(t, "long-table.md"), "wide.md": "| Bin | Bolts | Bolts too |\n|-|-|-|\n" + wide, "a.html": "<table><tr><th>Bin<th>Bolts" + html,
		"a.docx": wordOf("<tbl>" + wordRow("Bin", "Bolts") + word + "</tbl>"), "a.xlsx": workbookOf("", "", sheetRow("Bin", "Bolts")+sheet),
	} {
		got, err := read(t, name, file)
		if err != nil || len(got.Passages) < 3 {
			t.Errorf("%s gave %d passages, %v", name, len(got.Passages), err)
		}
		for _, p := range got.Passages {
			if !strings.Contains(p.Text, "Bolts") || !regexp.MustCompile(`Bin\d`).MatchString(p.Text) {
				t.Errorf("%s has the passage %.200q", name, p.Text)
			}
		}
	}
}

func TestHTML(t *testing.T) {
	want := reading{Title: "Fees", Passages: []Passage{{"Late", "Café & 3 < 5\n\n| plan | fee |\n|---|---|\n| pro | 9 |"}}}
	page := "<title>Fees</title><script>var x</script><nav>Home</nav>\n<h2>Late</h2><p>Café &amp; 3 &lt; 5<table><tr><td>plan<td>fee<tr><td>pro<td>9</table>"
	readsAsSaved(t, "a.html", page, want)
	reads(t, "a.html", "<!--"+strings.Repeat(" ", 2000)+"-->"+page, want)
	reads(t, "a.htm", `<meta charset="iso-8859-1">`+strings.ReplaceAll(page, "é", "\xe9"), want)
	for page, want := range map[string]string{
		`<s>30</s>14, <span style="text-decoration: line-through">2</span>3`:                                                                                                 "~~30~~14, ~~2~~3",
		`10<sup>-6</sup> H<sub>2</sub>O 1<sup>st</sup> x<sup>n+1</sup>`:                                                                                                      "10⁻⁶ H₂O 1st x^(n+1)",
		`<span style="float: right">2</span>1<span style="display:block">3</span><div style="display:flex"><span>4</span><span>5</span></div>`:                               "2 1 3\n\n4 5",
		`<h2>C#</h2>a<h2>Order #</h2>b<h3>#</h3>c`:                                                                                                                           "## C#\n\na\n\n## Order #\n\nb\n\n### #\n\nc",
		`<p>&amp;lt; is &lt;, at <a href="/?a&amp;region=eu">a&amp;copy</a> <code>&amp;gt;</code>`:                                                                           "&lt; is <, at [a&copy](/?a&region=eu) `&gt;`",
		`<input type=radio checked>Yes<input type=radio>No<input value=Ann><input type=hidden value=x><select><option>A<option selected>B</select><textarea>Late</textarea>`: "☒ Yes ☐ No Ann B\n\nLate",
		`<ol type=a start=3><li>x<li value=9>y</ol>or<ol reversed><li>x<li>y</ol>`:                                                                                           "- c. x\n- i. y\n\nor\n\n- 2. x\n- 1. y",
		`<table><tr><th>Plan<th>SSO<th>API<th>Logs<tr><td>Pro<td><img alt=Yes><td><img><td><img alt=""></table>`:                                                             "| Plan | SSO | API | Logs |\n|---|---|---|---|\n| Pro | [picture: Yes] | [picture] |  |" + mostlyPicture,
		`<table><tr><td><img><td><img><tr><td><p>One<p>Two<td><img></table>`:                                                                                                 "[picture]\n\n[picture]\n\n[picture]\n\nOne\n\nTwo" + mostlyPicture,
		`5 <font face="Symbol">m</font>g <span style="font-family:Wingdings">ü</span>`:                                                                                       "5 µg ✓",
		`<table><tr><th rowspan=2>Site<th colspan=2>2027<tr><th>In<th>Out<tr><td rowspan=2>Oslo<td>1<td>a|b<tr><td colspan=2>shut</table>`:                                   "| Site | 2027 In | 2027 Out |\n|---|---|---|\n| Oslo | 1 | a\\|b |\n| Oslo | shut | shut |",
		`<table><caption>Fees</caption><tfoot><tr><td>Sum<td>9</tfoot><tr><th>Plan<th>Fee<tr><td>Gold<td><p>5<p>20</table>`:                                                  "Fees\n\n| Plan | Fee |\n|---|---|\n| Gold | 5; 20 |\n| Sum | 9 |",
		`<table><tr><td><h2>News</h2>1<td>2<table><tr><td>a<td>b<tr><td>3<td>4</table></table>`:                                                                              "## News\n\n1\n\n2\n\n| a | b |\n|---|---|\n| 3 | 4 |",
	} {
		says(t, "a.html", page, want)
	}
}

func TestCSV(t *testing.T) {
	rows := "plan: Pro, annual | price: 1,50 | note: a; b\n\nplan: Free | price: 0"
	for _, file := range []string{
		"plan,price,note\n\"Pro, annual\",\"1,50\",\"a\nb\"\nFree,0,\n",
		"plan, price, note\n\n\"Pro, annual\", \"1,50\", a; b\n,,\nFree, 0",
		"plan;price;note\nPro, annual;1,50;\"a; b\"\nFree;0;\n",
		"sep=|\nplan|price|note\nPro, annual|1,50|a; b\nFree|0|\n",
		"plan\tprice\tnote\t\nPro, annual\t1,50\ta; b\t\nFree\t0\t\t\n",
	} {
		readsAsSaved(t, "a.csv", file, reading{Title: "a", Passages: []Passage{{"", rows}}})
	}
	for file, want := range map[string]string{
		"Prices, 2027;;\n;;\nplan;price;note\nPro;1,50;x\n":      "Prices, 2027\n\nplan: Pro | price: 1,50 | note: x",
		"Report, May\nWare;Länge, cm\nRohr;2,5\n":                "Report, May\n\nWare: Rohr | Länge, cm: 2,5",
		",Q1\nNorth,1\nSouth,2":                                  "North | Q1: 1\n\nSouth | Q1: 2",
		",2026,2027\nNorth,1,2":                                  "North | 2026: 1 | 2027: 2",
		"id,tags\n1,a;b;c\n2,d;e;f":                              "id: 1 | tags: a;b;c\n\nid: 2 | tags: d;e;f",
		"Price\n1,5\n2,5":                                        "Price\n\n1,5\n\n2,5",
		"Who,Due,Paid\nAnn,1,":                                   "Who: Ann | Due: 1\n\nEmpty columns: Paid",
		"Ann,1\nBob,2":                                           "| Ann | 1 |\n|---|---|\n| Bob | 2 |",
		"Item,Size\n\"Screen, wide\",27\"\n\"Pipe 1\" steel\",2": "Item: Screen, wide | Size: 27\"\n\nItem: Pipe 1\" steel | Size: 2",
		"a,b\nx,1\n\nc,d\ny,2":                                   "a: x | b: 1\n\n| c | d |\n|---|---|\n| y | 2 |",
		"Who,Sum\nAnn,1\nBob,1,200\nCy,3":                        "Who: Ann | Sum: 1\n\nWho: Bob | Sum: 1 | 200\n\nWho: Cy | Sum: 3\nThese lines have more cells than most, so their values may stand under the wrong names: 3.",
	} {
		says(t, "a.csv", file, want)
	}
}

func TestLines(t *testing.T) {
	for w, want := range map[Window]Page{
		{Bytes: 99}:                     {Text: "one\r\ntwo\nthrée"},
		{First: 2, Lines: 1, Bytes: 99}: {Text: "two\n"},
		{Bytes: 10}:                     {Text: "one\r\ntwo\n", Next: 3},
		{First: 3, Bytes: 4}:            {Text: "thr…", Next: 4, Cut: true},
		{First: 9, Bytes: 4}:            {},
	} {
		if got, err := ReadLines(strings.NewReader("\ufeffone\r\ntwo\nthrée"), w); err != nil || got != want {
			t.Errorf("%+v gave %+v, %v", w, got, err)
		}
	}
	d := Document{Text: "Stock\n\n| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n"}
	if got := d.Lines(Window{First: 6, Bytes: 99}).Text; got != "| a | b |\n|---|---|\n| 3 | 4 |\n" {
		t.Errorf("a page inside a table is %q", got)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	key := strings.Repeat("ab", 32)
	for _, c := range []struct{ name, file, cause string }{
		{"a.md", "", "empty"},
		{"a.html", "<script>render()</script>", "no text"},
		{"a.doc", "text", "must end in one of"},
		{"a.csv", "Ware\nK\xe4se", "line 2 is not UTF-8, as when Excel saves a plain CSV"},
		{"a.txt", "a\x00b", "not text"},
		{"a.txt", strings.Repeat("x", MaxFile+1), "limit of 20 MB"},
		{"a.txt", strings.Repeat("x", MaxText+1), "more than 2 MB of text"},
		{"a.md", "---\nversion: [1\n---\ntext", "front matter"},
		{"a.csv", "a,b\n1,\"2\n3,4\n", "line 2"},
		{"a.csv", "a,b\n\"Big\" pipe,2\n\"x\",4\n", "line 2"},
		{"a.txt", "a\x00b\x00", "UTF-16 with no byte order mark"},
		{"a.txt", "\x1b$B$3$s\x1b(B", "ISO 2022"},
		{"a.xlsx", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "it is in Office's old format"},
		{"a.xlsx", "\xd0\xcf\x11\xe0E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00", "it is encrypted: "},
		{"a.xlsx", wordOf("<p/>"), "not the kind of file"},
		{"a.docx", wordOf("<p>"), "damaged"},
		{"a.docx", wordOf("<p><r><drawing><pic/></drawing></r></p>"), "scan"},
		{"a.docx", wordOf("<p><r><object><imagedata/><OLEObject/></object></r></p>"), "files that it embeds"},
		{"a.pdf", "<html>", "damaged"},
		{"a.pdf", pdfOf("", inlineImage), "scan"},
		{"a.pdf", pdfOf("", ""), "no text"},
		{"a.pdf", pdfOf("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", ""), "encrypted"},
	} {
		if _, err := read(t, c.name, c.file); !strings.Contains(fmt.Sprint(err), c.cause) {
			t.Errorf("%s %.40q: want %q, got %v", c.name, c.file, c.cause, err)
		}
	}
}

func TestSplittingLosesNothing(t *testing.T) {
	text := strings.Repeat("A short paragraph.\n\n", 200) + strings.Repeat("A sentence of a long one. ", 200) + strings.Repeat("é", 3000)
	passages := split(text, boundaries)
	for _, p := range passages {
		if len(p) > passageSize || !strings.HasSuffix(p, ".") && !strings.HasSuffix(p, "é") {
			t.Errorf("a passage is too long, or ends in mid-sentence: %q", p)
		}
	}
	if squeeze := strings.NewReplacer(" ", "", "\n", "").Replace; squeeze(strings.Join(passages, "")) != squeeze(text) {
		t.Error("the passages do not add up to the text")
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	sheetWith := func(kind string) string {
		return workbookOf("", "", sheetRow("a"), "xl/_rels/s.xml.rels", linking(kind, "x.xml"))
	}
	annotated := func(annotation string) string {
		return pdfOf("", at(700, 50, "a")+"%/Annots[<<"+annotation+"/Rect[0 0 9 9]>>]")
	}
	for _, c := range [][3]string{
		{"a.docx", wordOf(para("a") + "<p><r><commentReference/></r></p>"), "comments"},
		{"a.docx", wordOf(para("a") + "<p><r><object><control/></object></r></p>"), "tick boxes"},
		{"a.docx", wordOf(`<p><r><sym font="Symbol" char="F094"/></r></p>`), "cannot be identified"},
		{"a.xlsx", sheetWith("comments"), "comments"},
		{"a.xlsx", sheetWith("ctrlProp"), "tick boxes"},
		{"a.pdf", annotated("/Subtype/Text/Contents(Wrong)"), "comments"},
		{"a.pdf", annotated("/Subtype/FileAttachment"), "embeds other files"},
		{"a.pdf", pdfOf("", at(700, 50, `The \001rst of the month`)), "cannot be identified"},
		{"a.pdf", pdfOf("", "/Span<</ActualText<FEFF05DB05DF>>>BDC "+at(700, 50, "ab")+" EMC"), "right-to-left"},
	} {
		if got, err := read(t, c[0], c[1]); err != nil || !strings.Contains(got.Warning, c[2]) {
			t.Errorf("%s has the warning %q (%v), want one of %s", c[0], got.Warning, err, c[2])
		}
	}
}
