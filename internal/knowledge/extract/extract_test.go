package extract

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func reads(t *testing.T, name, file string, want Document) {
	t.Helper()
	got, err := Read(t.Context(), name, []byte(file))
	if difference := cmp.Diff(want, got); err != nil || difference != "" {
		t.Errorf("%s %.80q: %v\n%s", name, file, err, difference)
	}
}

// readsAsSaved also tries the file as Windows, old Macs and spreadsheets save it.
func readsAsSaved(t *testing.T, name, file string, want Document) {
	t.Helper()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "\n", "\r"), wide} {
		reads(t, name, saved, want)
	}
}

func TestMarkdown(t *testing.T) {
	readsAsSaved(t, "a.MD", "---\nversion: 1.10\neffective: 2030-01-02\ntags: [a]\n---\n# Refunds #\nCafé\n\nWindow\n------\n```\n# code\n```\n### Not for gifts\n## Cards\n### Debit\nFive days.", Document{
		Title: "Refunds", Version: "1.10", Effective: "2030-01-02",
		Passages: []Passage{{"", "Café"}, {"Window", "```\n# code\n```"}, {"Window › Not for gifts", "Not for gifts"}, {"Cards › Debit", "Five days."}},
	})
	reads(t, "a.md", "##\u00a0Fees\nNone.", Document{Title: "a", Passages: []Passage{{"Fees", "None."}}})
	readsAsSaved(t, "dir/a.txt", "# one\ntwo\n", Document{Title: "a", Passages: []Passage{{"", "# one\ntwo"}}})
}

func TestHTML(t *testing.T) {
	want := Document{Title: "Fees", Passages: []Passage{{"Late", "Café & 3 < 5\n\n| plan | fee |\n|---|---|\n| pro | 9 |"}}}
	page := "<title>Fees</title><script>var x</script><nav>Home</nav>\n<h2>Late</h2><p>Café &amp; 3 &lt; 5<table><tr><td>plan<td>fee<tr><td>pro<td>9</table>"
	readsAsSaved(t, "a.html", page, want)
	reads(t, "a.html", "<!--"+strings.Repeat(" ", 2000)+"-->"+page, want)
	reads(t, "a.htm", `<meta charset="iso-8859-1">`+strings.ReplaceAll(page, "é", "\xe9"), want)
}

func TestCSV(t *testing.T) {
	rows := "plan: Pro, annual | price: 1,50 | note: a b\n\nplan: Free | price: 0"
	for _, file := range []string{
		"plan,price,note\n\"Pro, annual\",\"1,50\",\"a\nb\"\nFree,0,\n",
		"plan, price, note\n\n\"Pro, annual\", \"1,50\", a b\n,,\nFree, 0",
		"plan;price;note\nPro, annual;1,50;a b\nFree;0;\n",
		"sep=|\nplan|price|note\nPro, annual|1,50|a b\nFree|0|\n",
		"plan\tprice\tnote\t\nPro, annual\t1,50\ta b\t\nFree\t0\t\t\n",
	} {
		readsAsSaved(t, "a.csv", file, Document{Title: "a", Passages: []Passage{{"", rows}}})
	}
	reads(t, "a.csv", "Prices;;\n;;\nplan;price;note\nPro, annual;1,50;a b\nFree;0;\n", Document{Title: "a", Passages: []Passage{{"", "Prices\n\n" + rows}}})
}

func wordFile(body string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"word/styles.xml":   `<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:pPr><w:numPr/></w:pPr></w:style>`,
		"word/document.xml": body,
	} {
		part, _ := archive.Create(name)
		_, _ = fmt.Fprintf(part, `<w:root xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">%s</w:root>`, content)
	}
	_ = archive.Close()
	return file.String()
}

func TestDOCX(t *testing.T) {
	reads(t, "a.docx", wordFile(`<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Refunds</w:t></w:r></w:p>
		<w:p><w:r><w:t xml:space="preserve">With</w:t></w:r><w:r><w:t>in </w:t></w:r><w:del><w:r><w:delText>14</w:delText></w:r></w:del>
		<w:ins><w:r><w:t>30</w:t></w:r></w:ins><w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom><w:hyperlink><w:r><w:t> days</w:t></w:r></w:hyperlink></w:p>
		<w:tbl><w:tr><w:tc><w:p><w:r><w:t>pro</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>9</w:t></w:r></w:p></w:tc></w:tr></w:tbl>`),
		Document{Title: "a", Passages: []Passage{{"Refunds", "Within 30 days\n\npro | 9 |"}}})
}

const picture = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"

// pdfFile has a page for each content stream, and more members in its trailer.
func pdfFile(trailer string, pages ...string) string {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}, ""
	for _, content := range pages {
		kids += fmt.Sprint(len(objects)+1, " 0 R ")
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, trailer, len(file))
}

func TestPDF(t *testing.T) {
	reads(t, "a.pdf", pdfFile("", picture, "", "BT /F 12 Tf 50 700 Td [(Ref) 20 (unds) -400 (take)] TJ 0 -14 Td (five days.) Tj ET"), Document{
		Title: "a", Passages: []Passage{{"Page 3", "Refunds take\nfive days."}}, Warning: "These pages have pictures and no text, so they cannot be searched: 1.",
	})
}

func TestRefusalsNameTheirCause(t *testing.T) {
	key := strings.Repeat("ab", 32)
	for _, c := range []struct{ name, file, cause string }{
		{"a.md", "", "empty"},
		{"a.html", "<script>render()</script>", "no text"},
		{"a.doc", "text", "must end in one of"},
		{"a.txt", "caf\xe9", "save it as UTF-8"},
		{"a.txt", strings.Repeat("x", MaxFile+1), "limit of 20 MB"},
		{"a.txt", strings.Repeat("x", MaxText+1), "more than 2 MB of text"},
		{"a.md", "---\nversion: [1\n---\ntext", "front matter"},
		{"a.csv", "a,b\n1,\"2\n3,4\n", "line 2"},
		{"a.docx", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"},
		{"a.docx", wordFile("<w:p>"), "damaged"},
		{"a.docx", wordFile("<w:p><w:drawing/></w:p>"), "scan"},
		{"a.docx", wordFile("<w:t>" + strings.Repeat("x", MaxText+1) + "</w:t>"), "more than 2 MB of text"},
		{"a.pdf", "<html>", "damaged"},
		{"a.pdf", pdfFile("", picture), "scan"},
		{"a.pdf", pdfFile("", ""), "no text"},
		{"a.pdf", pdfFile("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", ""), "encrypted"},
	} {
		if _, err := Read(t.Context(), c.name, []byte(c.file)); !strings.Contains(fmt.Sprint(err), c.cause) {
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
