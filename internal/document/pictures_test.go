package document

import (
	"fmt"
	"strings"
	"testing"
)

const (
	mostlyPicture = "\nIt is mostly pictures, as a scan is, and what those show is not in the text."
	letter        = "Dear Ann, your order of five boxes has shipped today, and should reach you by Friday. The invoice follows by post."
)

// pic has a size in inches.
func pic(alt string, width, height int) string {
	return fmt.Sprintf(`<pic><cNvPr descr=%q/><blipFill><blip/></blipFill><xfrm><ext cx="%d" cy="%d"/></xfrm></pic>`, alt, width*914400, height*914400)
}

func drawn(content string) string { return "<r><drawing>" + content + "</drawing></r>" }

func TestWordSaysWherePicturesStand(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat(letter+" ", 20))
	for body, want := range map[string]string{
		"<p>" + run("", "Press ") + drawn(`<docPr descr="the [red] key"/>`+pic("", 1, 1)) + run("", " twice.") + "</p>": "Press [picture: the (red) key] twice.",
		"<p>" + drawn(pic("Logo", 2, 1)) + "</p>" + para("Paid."):                                                       "[picture: Logo]\n\nPaid.",
		"<p>" + drawn(`<docPr><decorative val="1"/></docPr>`+pic("", 2, 1)) + "</p>" + para("Paid."):                    "Paid.",
		"<p>" + drawn(pic("file:///home/ann/1.png", 6, 4)) + "</p>" + para(long):                                        "[picture]\n\n" + long,
		"<p>" + strings.Repeat(drawn(pic("", 6, 9)), 2) + "</p>" + para(long):                                           "[picture][picture]\n\n" + long + mostlyPicture,
		`<p><r><pict><shape alt="Fax" style="width:432pt;height:9in"><imagedata/></shape></pict></r></p>` + para(long):  "[picture: Fax]\n\n" + long + mostlyPicture,
	} {
		says(t, "a.docx", wordOf(body), want)
	}
	says(t, "a.docx", wordOf(para("Paid."), "word/_rels/document.xml.rels", linking("header", "h.xml"), "word/h.xml", "<hdr><p>"+drawn(pic("Letterhead", 8, 11))+"</p></hdr>"), "Paid.")
}

func TestSheetsAndSlidesSayWherePicturesStand(t *testing.T) {
	sheet := func(drawing string) string {
		return workbookOf("", "", sheetRow("Paid."), "xl/_rels/s.xml.rels", linking("drawing", "d.xml"), "xl/d.xml", "<wsDr>"+drawing+"</wsDr>")
	}
	says(t, "a.xlsx", sheet(pic("Logo", 2, 1)), "## Sheet: A\n\nPaid.\n\n[picture: Logo]")
	says(t, "a.xlsx", sheet(pic("", 6, 4)), "## Sheet: A\n\nPaid.\n\n[picture]\nThese sheets are mostly pictures, and what those show is not in the text: A.")
	says(t, "a.xlsx", workbookOf("", "", `<row><c t="b"><v>1</v></c><c t="e" vm="1"><v>#VALUE!</v></c></row>`),
		"## Sheet: A\n\nTRUE | [picture]\nSome of its cells hold a picture or linked data, which is not read. These sheets are mostly pictures, and what those show is not in the text: A.")
	text := "<sp><txBody>" + para("Source: us") + "</txBody></sp>"
	says(t, "a.pptx", slidesOf("<sld/>", "<sld>"+pic("Logo", 2, 1)+text+"</sld>", "<sld>"+pic("Prices", 9, 5)+text+"</sld>",
		`<sld><sp><ph type="title"/><txBody>`+para("End")+"</txBody></sp>"+pic("Logo", 2, 1)+"</sld>"),
		"## Slide 1\n\nNotes: Speak up\n\n## Slide 2\n\n[picture: Logo]\n\nSource: us\n\n## Slide 3\n\n[picture: Prices]\n\nSource: us\n\n## Slide 4: End\n\n[picture: Logo]\n"+
			"These slides are mostly pictures, and what those show is not in the text: 3.")
}

func TestHTMLSaysWherePicturesStand(t *testing.T) {
	for page, want := range map[string]string{
		`<h1><img alt=Logo></h1><p>` + letter + `<img width=1 height=1><img alt=""><svg><path/></svg>`: "[picture: Logo]\n\n" + letter,
		`<p>` + letter + `<p><img alt="" width=600 height=800>`:                                        letter + "\n\n[picture]" + mostlyPicture,
		`<p>` + letter + `<p><svg aria-label=Sales><text>12</text></svg>`:                              letter + "\n\n[picture: Sales]",
	} {
		says(t, "a.html", page, want)
	}
}

func TestPDFSaysWherePicturesStand(t *testing.T) {
	var page string
	for y := range 5 {
		page += at(760-12*y, 20, letter)
	}
	text := "## Page 1\n\n" + strings.TrimSpace(strings.Repeat(letter+"\n", 5))
	image := func(place string) string { return strings.Replace(inlineImage, "99 0 0 99 0 0", place, 1) }
	says(t, "a.pdf", pdfOf("", page+at(300, 20, "Below")+image("400 0 0 300 20 400")), text+"\n\n[picture]\n\nBelow")
	says(t, "a.pdf", pdfOf("", page+inlineImage), text)
	says(t, "a.pdf", pdfOf("", image("600 0 0 800 0 0")+" "+page), text)
	says(t, "a.pdf", pdfOf("", page+image("600 0 0 700 0 0")), text+"\n\n[picture]\nThese pages are mostly pictures, as a scan is, and what those show is not in the text: 1.")
}

func TestAltTextAloneIsNoDocument(t *testing.T) {
	for name, file := range map[string]string{
		"a.docx": wordOf("<p>" + drawn(pic("Page one", 6, 9)) + "</p>"), "a.html": `<img alt="Page one">`, "a.pptx": slidesOf(`<sld show="0"/>`, "<sld>"+pic("Page one", 6, 9)+"</sld>"),
	} {
		if _, err := read(t, name, file); !strings.Contains(fmt.Sprint(err), "pictures and no text") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
