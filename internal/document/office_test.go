package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// zipOf takes each part's name and then its content.
func zipOf(parts ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for pair := range slices.Chunk(parts, 2) {
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: pair[0]})
		_, _ = part.Write([]byte(pair[1]))
	}
	_ = archive.Close()
	return file.String()
}

// linking gives each part the link whose id is its kind.
func linking(kindsAndTargets ...string) (links string) {
	for pair := range slices.Chunk(kindsAndTargets, 2) {
		links += fmt.Sprintf(`<Relationship Id=%q Type="http://example.com/%[1]s" Target=%q/>`, pair[0], pair[1])
	}
	return "<Relationships>" + links + "</Relationships>"
}

func wordOf(body string, parts ...string) string {
	return zipOf(append(parts, "word/document.xml", "<w:document><w:body>"+body+"</w:body></w:document>")...)
}

func run(properties, text string) string {
	return "<r><rPr>" + properties + "</rPr><t>" + text + "</t></r>"
}

func para(text string) string { return "<p>" + run("", text) + "</p>" }

// wordRow takes a cell's properties before a ! in its text.
func wordRow(cells ...string) (row string) {
	for _, c := range cells {
		properties, text, ok := strings.Cut(c, "!")
		if !ok {
			properties, text = "", c
		}
		row += "<tc><tcPr>" + properties + "</tcPr>" + para(text) + "</tc>"
	}
	return "<tr>" + row + "</tr>"
}

const chartPart = `<chartSpace><title><p><r><t>Sales</t></r></p></title><ser><tx><v>Units</v></tx>
	<cat><pt idx="0"><v>May</v></pt><pt idx="1"><v>June</v></pt></cat><val><pt idx="1"><v>7</v></pt></val></ser></chartSpace>`

func TestWord(t *testing.T) {
	item := func(level int, text string) string {
		return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="1"/></numPr></pPr>%s</p>`, level, run("", text))
	}
	parts := []string{
		"word/styles.xml", `<styles><style styleId="berschrift1"><name val="heading 1"/></style><style styleId="Gone"><rPr><strike/></rPr></style></styles>`,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="0"><lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1.%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>`,
		"word/_rels/document.xml.rels", linking("chart", "c.xml"), "word/c.xml", chartPart,
	}
	box := `<r><AlternateContent><Choice><drawing><txbxContent>` + para("Boxed") + `</txbxContent></drawing></Choice><Fallback><pict><txbxContent>` + para("Boxed") + `</txbxContent></pict></Fallback></AlternateContent></r>`
	for body, want := range map[string]string{
		`<p><pPr><pStyle val="berschrift1"/></pPr>` + run("", "Refunds") + `</p><p>` + run("", "In ") + `<del>` + run("", "14") + `</del><ins>` + run("", "30") + `</ins></p>`: "## Refunds\n\nIn 30",
		"<p>" + run(`<rStyle val="Gone"/>`, "3") + run("<dstrike/>", "0") + run(`<strike val="0"/>`, "14") + run("<vanish/>", "9") + "</p>":                                    "~~30~~14",
		"<p>" + run(`<rFonts ascii="Symbol"/>`, "£ 5 mW") + `<r><sym font="Wingdings" char="F0FE"/><sym font="Wingdings 2" char="F0A3"/></r></p>`:                              "≤ 5 µΩ☑☐",
		"<p>" + run("", "log") + run(`<position val="-2"/>`, "2") + run("", "8, or ") + run(`<position val="-2"/>`, "3") + "</p>":                                              "log₂8, or 3",
		"<p>" + run("", "x") + run(`<position val="-2"/>`, "i") + run("", " in") + run(`<position val="-2"/>`, "deed") + "</p>":                                                "x_i indeed",
		"<p>" + run("", "10") + run(`<position val="8"/>`, "6") + "</p>":                                                                                                       "10⁶",
		"<p>" + run("", "Be") + box + run("", "fore") + "</p>":                                                                                                                 "Before\n\nBoxed",
		item(0, "Term") + item(1, "Start") + item(1, "End") + item(0, "Fee") + item(1, "Due"):                                                                                  "IV. Term\n\n  IV.a) Start\n\n  IV.b) End\n\nV. Fee\n\n  V.a) Due",
		`<p><oMath><f><num><r><t>1</t></r></num><den><sSup><e><r><t>x</t></r></e><sup><r><t>2</t></r></sup></sSup></den></f></oMath></p>`:                                      "(1/(x²))",
		`<p><r><fldChar><ffData><checkBox><default val="0"/><checked/></checkBox></ffData></fldChar></r>` + run("", " Yes") + "</p>":                                           "☒ Yes",
		`<p><r><drawing><chart r:id="chart"/></drawing></r></p>`:                                                                                                               "Sales\n\n|  | Units |\n|---|---|\n| May |  |\n| June | 7 |",
		"<tbl>" + wordRow("Plan", "SSO") + "<tr><tc>" + para("Pro") + "</tc><tc><p><r><drawing><pic/></drawing></r></p></tc></tr></tbl>":                                       "| Plan | SSO |\n|---|---|\n| Pro | [picture] |" + mostlyPicture,
		para("See") + `<p><r><object><OLEObject/></object></r></p>`:                                                                                                            "See\nIt embeds other files, such as a workbook or an old equation, which are not read.",
		"<tbl>" + wordRow("Site", "Day", "Fee") + wordRow(`<vMerge val="restart"/>!Oslo`, "Mon", "5") + wordRow("<vMerge/>!", "Tue", "6") +
			`<tr><trPr><gridBefore val="2"/></trPr><tc>` + para("5") + para("20") + "</tc></tr></tbl>": "| Site | Day | Fee |\n|---|---|---|\n| Oslo | Mon | 5 |\n| Oslo | Tue | 6 |\n|  |  | 5; 20 |",
	} {
		says(t, "a.docx", wordOf(body, parts...), want)
	}
	says(t, "a.docx", wordOf("<p>"+run("", "10")+`<r><footnoteReference id="2"/></r></p>`, "word/footnotes.xml", `<footnotes><footnote id="0"/><footnote id="2">`+para("Net")+"</footnote></footnotes>",
		"word/_rels/document.xml.rels", linking("header", "h.xml"), "word/h.xml", "<hdr>"+para("Invoice 7")+"</hdr>"),
		"10[^2]\n\n## Footnotes\n\n[^2]: Net\n\n## Page headers and footers\n\nInvoice 7")
}

func workbookOf(styles, shared, sheet string, parts ...string) string {
	return zipOf(append(parts, "xl/workbook.xml", `<workbook><sheets><sheet name="A" r:id="worksheet"/></sheets></workbook>`, "xl/_rels/workbook.xml.rels", linking("worksheet", "/xl/s.xml"),
		"xl/styles.xml", "<styleSheet>"+styles+"</styleSheet>", "xl/sharedStrings.xml", "<sst>"+shared+"</sst>", "xl/s.xml", "<worksheet>"+sheet+"</worksheet>")...)
}

func sheetRow(texts ...string) (row string) {
	for _, text := range texts {
		row += `<c t="inlineStr"><is><t>` + text + "</t></is></c>"
	}
	return "<row>" + row + "</row>"
}

func TestWorkbook(t *testing.T) {
	const styles = `<fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs>`
	shared := "<si>" + run("", "10") + run(`<vertAlign val="superscript"/>`, "6") + "<rPh><t>x</t></rPh></si><si><t>a_x000D_b</t></si>"
	for sheet, want := range map[string]string{
		`<row><c t="s"><v>0</v></c><c s="1"><v>30</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c><f>A1*2</f><v>4</v></c><c><f>A1*3</f><v/></c></row>`: "10⁶ | ~~30~~ | TRUE | #N/A | 4 | =A1*3",
		sheetRow("a", "b") + `<row r="1000000"><c r="B1000000" t="s"><v>1</v></c><c r="XFD1000000"><v>2</v></c></row>`:                                        "| a | b |  |\n|---|---|---|\n|  | a; b | 2 |",
		sheetRow("Plan") + sheetRow("Site", "Q1") + sheetRow("", "In", "Out") + sheetRow("Oslo", "1", "2") + sheetRow("", "3") +
			`<mergeCell ref="A1:XFD1"/><mergeCell ref="A2:A3"/><mergeCell ref="B2:C2"/><mergeCell ref="A4:A1048576"/><mergeCell ref="B5:C5"/>`: "Plan\n\n| Site | Q1 In | Q1 Out |\n|---|---|---|\n| Oslo | 1 | 2 |\n| Oslo | 3 | 3 |",
	} {
		says(t, "a.xlsx", workbookOf(styles, shared, sheet), "## Sheet: A\n\n"+want)
	}
	hidden := zipOf("xl/workbook.xml", `<workbook><sheets><sheet name="Pay" state="hidden"/></sheets></workbook>`)
	says(t, "a.xlsx", hidden, "These sheets are hidden, and so are left out: Pay.")
}

func TestNumbersKeepWhatTheirFormatMeans(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "0.30000000000000004", "0.3"}, {"0", "2.5", "2.5"}, {"0.00", "2.5", "2.50"}, {"0.0%", "0.075", "7.5%"}, {"", "1.2E+15", "1200000000000000"},
		{"00000", "1067", "01067"}, {`000\-00`, "1234", "012-34"}, {"#,##0", "1234567", "1234567"}, {"", "12345678901234567890", "12345678901234567890"},
		{`#,##0.00\ [$€-407];[Red]\-#,##0.00`, "-5", "-5.00 €"}, {`_("$"* #,##0_)`, "12", "$12"}, {`0" days"`, "3", "3 days"}, {`#,##0,"k"`, "12000", "12000"},
		{"dd/mm/yy", "46826", "2028-03-14"}, {"mmm-yy", "46826", "2028-03-14"}, {"d.m.yy h:mm", "46826.75", "2028-03-14 18:00"}, {"yyyy", "1", "1900-01-01"},
		{"h:mm AM/PM", "0.5", "12:00"}, {"mm:ss", "0.001", "00:01:26"}, {"[h]:mm", "1.5", "36:00"}, {"0.00E+00", "1500", "1500"}, {"# ?/?", "0.5", "0.5"},
	} {
		if got := parseFormat(c[0]).show(c[1], false); got != c[2] {
			t.Errorf("%s as %s is %q, want %q", c[1], c[0], got, c[2])
		}
	}
	if got := parseFormat("d-m-y").show("45364", true); got != "2028-03-14" {
		t.Errorf("a date counted from 1904 is %s", got)
	}
}

func slidesOf(slides ...string) string {
	var list string
	var links []string
	parts := []string{"ppt/slides/_rels/0.xml.rels", linking("notesSlide", "../n.xml", "chart", "../c.xml"), "ppt/c.xml", chartPart,
		"ppt/n.xml", "<notes><sp><txBody>" + para("Speak up") + `</txBody></sp><sp><ph type="sldNum"/><txBody>` + para("1") + "</txBody></sp></notes>"}
	for i, slide := range slides {
		list += fmt.Sprintf(`<sldId id="9" r:id="s%d"/>`, i)
		links, parts = append(links, fmt.Sprint("s", i), fmt.Sprintf("slides/%d.xml", i)), append(parts, fmt.Sprintf("ppt/slides/%d.xml", i), slide)
	}
	return zipOf(append(parts, "ppt/presentation.xml", "<presentation>"+list+"</presentation>", "ppt/_rels/presentation.xml.rels", linking(links...))...)
}

func TestSlides(t *testing.T) {
	place := func(attributes, text string) string {
		return "<tc " + attributes + "><txBody>" + para(text) + "</txBody></tc>"
	}
	title := `<sp><ph type="title"/><txBody>` + para("Prices") + "</txBody></sp>"
	says(t, "a.pptx", slidesOf(
		`<sld><sp><txBody><p><pPr><buChar/></pPr><r><rPr strike="sngStrike"/><t>30</t></r><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r></p>`+
			"<p><r><rPr><sym typeface=\"Symbol\"/></rPr><t>5 \uf06dg</t></r></p></txBody></sp>"+title+"</sld>",
		`<sld show="0">`+title+"</sld>",
		"<sld><tbl><tr>"+place("", "Room")+place("", "Mon")+place("", "Tue")+"</tr><tr>"+place("", "Hall")+place(`gridSpan="2"`, "shut")+place(`hMerge="1"`, "old")+"</tr></tbl></sld>",
		"<sld>"+title+"<pic><blip/></pic></sld>",
	), "## Slide 1: Prices\n\n- ~~30~~10⁶\n5 µg\n\nNotes: Speak up\n\n## Slide 3\n\n| Room | Mon | Tue |\n|---|---|---|\n| Hall | shut | shut |\n\n## Slide 4: Prices\n\n[picture]\n"+
		"These slides are hidden, and so are left out: 2. These slides are mostly pictures, and what those show is not in the text: 4.")
}

func TestCharts(t *testing.T) {
	for chart, want := range map[string]string{
		`<ser><tx><v>Units</v></tx><cat><lvl><pt idx="0"><v>In</v></pt><pt idx="1"><v>Out</v></pt><pt idx="2"><v>In</v></pt></lvl><lvl><pt idx="0"><v>May</v></pt><pt idx="2"><v>June</v></pt></lvl></cat>
			<val><pt idx="0"><v>1</v></pt><pt idx="1"><v>2</v></pt><pt idx="2"><v>3</v></pt></val></ser>`: "|  | Units |\n|---|---|\n| May In | 1 |\n| May Out | 2 |\n| June In | 3 |",
		`<ser><tx><v>Risk</v></tx><xVal><pt><v>1</v></pt></xVal><yVal><pt><v>2</v></pt></yVal><bubbleSize><pt><v>3</v></pt></bubbleSize></ser>`: "|  | Risk | Risk size |\n|---|---|---|\n| 1 | 2 | 3 |",
		`<data id="0"><strDim><lvl><pt>Rent</pt></lvl></strDim><numDim><lvl formatCode="0.00"><pt>-5</pt></lvl></numDim></data><title><txData><v>Waterfall</v></txData></title>
			<series><tx><txData><v>Cash</v></txData></tx><dataId val="0"/></series>`: "Waterfall\n\n|  | Cash |\n|---|---|\n| Rent | -5.00 |",
	} {
		says(t, "a.docx", wordOf(`<p><r><drawing><chart r:id="chart"/></drawing></r></p>`, "word/_rels/document.xml.rels", linking("chart", "c.xml"), "word/c.xml", "<chartSpace>"+chart+"</chartSpace>",
			"word/_rels/c.xml.rels", linking("chartUserShapes", "u.xml"), "word/u.xml", "<userShapes>"+para("Estimated")+"</userShapes>"), want+"\n\nEstimated")
	}
}

func TestWhatStandsOnEveryPageIsReadOnce(t *testing.T) {
	says(t, "a.xlsx", workbookOf("", "", sheetRow("Fees")+`<oddHeader>&amp;L&amp;"Arial,Bold"&amp;12&amp;KFF0000R&amp;&amp;D&amp;RDraft</oddHeader><oddFooter>&amp;CPage &amp;P of &amp;N</oddFooter>`),
		"## Sheet: A\n\nFees\n\n## Page headers and footers\n\nR&D Draft")
	shape := func(kind, text string) string { return "<sp>" + kind + "<txBody>" + para(text) + "</txBody></sp>" }
	deck := func(attributes string) string {
		return zipOf("ppt/presentation.xml", `<presentation><sldId r:id="s"/><sldId r:id="s"/></presentation>`, "ppt/_rels/presentation.xml.rels", linking("s", "s.xml"),
			"ppt/s.xml", "<sld "+attributes+">"+shape("", "Fees")+"</sld>", "ppt/_rels/s.xml.rels", linking("slideLayout", "l.xml"),
			"ppt/l.xml", "<sldLayout>"+shape("<ph/>", "Click to edit")+"</sldLayout>", "ppt/_rels/l.xml.rels", linking("slideMaster", "m.xml"),
			"ppt/m.xml", "<sldMaster>"+pic("Logo", 9, 9)+shape("", "Confidential")+"</sldMaster>")
	}
	const slides = "## Slide 1\n\nFees\n\n## Slide 2\n\nFees"
	says(t, "a.pptx", deck(""), slides+"\n\n## Behind the slides\n\nConfidential")
	says(t, "a.pptx", deck(`showMasterSp="0"`), slides)
}
