package document

import (
	"fmt"
	"strings"
	"testing"
)

// The trial in e2e/limits sends larger ones to a real node.
func TestASmallFileCannotAskForMuchMemory(t *testing.T) {
	var diagonal string
	for i := range 2100 {
		diagonal += fmt.Sprintf(`<row><c r="%c%c%c1"><v>1</v></c></row>`, 'A'+i/676, 'A'+i/26%26, 'A'+i%26)
	}
	long := strings.Repeat("x", 100_000)
	for _, c := range [][3]string{
		{"a.html", "<table><tr>" + strings.Repeat("<td colspan=1000 rowspan=0>a", 5) + strings.Repeat("<tr>", 1000), "4,000,000 cells"},
		{"a.html", "<table><tr><th>a<th>b<tr><td rowspan=0>" + long + strings.Repeat("<tr><td>1", 30), "2 MB"},
		{"a.html", strings.Repeat("<blockquote>a", 101), "100 levels"},
		{"a.md", strings.Repeat("> ", 101) + "a", "100 levels"},
		{"a.md", "---\na: " + strings.Repeat("[", 101) + "\n---\nb", "100 levels"},
		{"a.md", strings.Repeat("|"+long[:190], 50) + "\n|-|\n" + strings.Repeat(strings.Repeat("|1", 50)+"\n", 500), "2 MB"},
		{"a.docx", wordOf(strings.Repeat("<a>", 101)), "100 levels"},
		{"a.docx", wordOf(para(strings.Repeat(long, 21))), "2 MB"},
		{"a.docx", wordOf("<p " + strings.Repeat(`a="" `, 1e6) + "/>"), "2 MB"},
		{"a.docx", wordOf(strings.Repeat(`<p><r><drawing><chart r:id="chart"/></drawing></r></p>`, 1100), "word/_rels/document.xml.rels", linking("chart", "c.xml"), "word/c.xml", "<a/>"+long), "unpacks"},
		{"a.docx", wordOf(`<p><r><drawing><chart r:id="chart"/></drawing></r></p>`, "word/_rels/document.xml.rels", linking("chart", "c.xml"), "word/c.xml",
			`<a><data id="0"><numDim><pt>`+long+`</pt></numDim></data>`+strings.Repeat(`<series><dataId val="0"/></series>`, 10_000)+"</a>"), "2 MB"},
		{"a.xlsx", workbookOf("", "", diagonal), "4,000,000 cells"},
		{"a.xlsx", workbookOf("", "<si><t>"+long+"</t></si>", strings.Repeat(`<c t="s"><v>0</v></c>`, 21)), "2 MB"},
		{"a.pdf", pdfOf("", make([]string, maxPages+1)...), "5,000 pages"},
	} {
		if _, err := read(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %.40q gave %v, want %s", c[0], c[1], err, c[2])
		}
	}
}
