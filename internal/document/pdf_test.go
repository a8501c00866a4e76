package document

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const chineseFont = "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)>>>>]>>"

const inlineImage = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"

// pdfOf has a page for each content stream, and more members in its trailer. What follows a % goes into the page's dictionary.
func pdfOf(trailer string, pages ...string) string {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}, ""
	for _, content := range pages {
		content, entries, _ := strings.Cut(content, "%")
		kids += fmt.Sprint(len(objects)+1, " 0 R ")
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/C"+chineseFont+"/S<</Type/Font/Subtype/Type1/BaseFont/StandardSymbolsPS/Encoding/WinAnsiEncoding>>>>>>%s>>", len(objects)+2, entries),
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

// at draws texts on one line, each after its place across the page.
func at(y int, placed ...any) (content string) {
	for pair := range slices.Chunk(placed, 2) {
		content += fmt.Sprintf("BT /F 10 Tf %v %d Td (%v) Tj ET\n", pair[0], y, pair[1])
	}
	return content
}

func TestPDF(t *testing.T) {
	reads(t, "a.pdf", pdfOf("", inlineImage, "", "BT /F 12 Tf 50 700 Td [(Ref) 20 (unds) -400 (take)] TJ 0 -14 Td (five days.) Tj ET"), reading{
		Title: "a", Passages: []Passage{{"Page 3", "Refunds take\nfive days."}}, Warning: "These pages are mostly pictures, as a scan is, and what those show is not in the text: 1.",
	})
	const ledger = "| Entry | In | Out |\n|---|---|---|\n| Rent |  | 750 |\n| Sale | 750 |  |"
	header, rows := at(700, 50, "Entry", 200, "In", 300, "Out"), at(686, 50, "Rent", 340, 750)+at(672, 50, "Sale", 240, 750)
	left, right := "The left column has one long sentence", "The right column has another of them"
	const grid = "45 660 0.5 55 re f 145 660 0.5 55 re f 245 660 0.5 55 re f 45 715 200 0.5 re f 45 695 100 0.5 re f 145 695 100 0.5 re f 45 660 200 0.5 re f "
	for _, c := range [][2]string{
		{grid + at(700, 80, "Item", 180, "Cost") + at(682, 50, "A name on") + at(676, 230, 8) + at(668, 50, "two lines"), "| Item | Cost |\n|---|---|\n| A name on two lines | 8 |"},
		{at(700, 50, "Entry", 200, "In", 256, "Out") + at(686, 50, "Rent", 300, 750) + at(672, 50, "Sale", 240, 750), ledger},
		{header + rows, ledger},
		{"0 1 -1 0 800 0 cm " + header + rows + "%/Rotate 90", ledger},
		{at(700, 50, "Entry") + at(686, 50, "Rent") + at(672, 50, "Sale") + at(700, 200, "In") + at(672, 200, 750) + at(700, 300, "Out") + at(686, 300, 750), ledger},
		{at(700, 50, "Item", 200, "Cost") + at(686, 50, "a", 240, 8) + at(672, 50, "b", 215, 1234.5), "| Item | Cost |\n|---|---|\n| a | 8 |\n| b | 1234.5 |"},
		{at(700, 50, "Item", 200, "Cost") + at(686, 50, "A name on") + at(674, 50, "two lines") + at(686, 200, 8), "| Item | Cost |\n|---|---|\n| A name on two lines | 8 |"},
		{at(700, 50, left) + at(688, 50, left) + at(700, 300, right) + at(688, 300, right), left + "\n" + left + "\n\n" + right + "\n" + right},
		{"7 Tw " + at(700, 50, "justified text has wide") + at(688, 50, "and uneven spaces in it"), "justified text has wide\nand uneven spaces in it"},
		{at(700, 50, "1.", 70, "First") + at(688, 50, "2.", 70, "Second"), "1. First\n2. Second"},
		{at(700, 50, "a long-") + at(688, 50, "term HR-") + at(676, 50, "204"), "a long-\nterm HR-204"},
		{"BT /F 10 Tf 50 700 Td (10) Tj /F 6 Tf 4 Ts (-6) Tj /F 10 Tf 0 Ts (, not 106) Tj ET", "10⁻⁶, not 106"},
		{"BT /F 12 Tf 50 700 Td (log) Tj /F 9.6 Tf -1 Ts (10) Tj /F 12 Tf 0 Ts (8 of H) Tj /F 7 Tf -4 Ts (2) Tj /F 12 Tf 0 Ts (O, size 4) Tj /F 7 Tf (2) Tj ET", "log₁₀8 of H₂O, size 42"},
		{"BT /F 10 Tf 50 700 Td (2) Tj /F 6 Tf 4 Ts (n+1) Tj /F 10 Tf 0 Ts ( or 2n, the 1) Tj /F 6 Tf 4 Ts (st) Tj ET", "2^(n+1) or 2n, the 1st"},
		{"BT /F 10 Tf 50 700 Td (e) Tj /F 6 Tf 4 Ts (x) Tj /F 10 Tf 0 Ts ( or V) Tj /F 6 Tf -2 Ts (max) Tj /F 10 Tf 0 Ts (, S) Tj /F 8 Tf (MALL) Tj ET", "e^x or V_(max), SMALL"},
		// What the line's font lacks is drawn afterwards, into the gaps that were left for it.
		{"BT /F 10 Tf 50 700 Td [-945 (no) -1223 (yes, 5) -556 (g)] TJ ET BT /F 10 Tf 50 700 Td [(Y) -1668 (X) -2946 (u)] TJ ET", "Y no X yes, 5ug"},
		{"0 1 1 0 -300 0 cm " + at(700, 50, "seen in a mirror"), "seen in a mirror"},
		{at(700, 50, "3014 days") + "50 703 11 0.5 re f 62 698 40 0.5 re f", "~~30~~14 days"},
		{at(700, 50, "3014 days") + "%/Annots[<</Subtype/StrikeOut/Rect[50 698 61 709]/QuadPoints[50 709 61 709 50 698 61 698]>>]", "~~30~~14 days"},
		{at(700, 50, "On a grid") + "0 703 600 0.5 re f", "On a grid"},
		{`BT /F 10 Tf 50 700 Td [(Z) -100 (\310) 450 (urich)] TJ ET`, "Zürich"},
		{at(700, 50, "Name:") + "%/Annots[<</Subtype/Widget/FT/Tx/T(n)/V(Sample)/Rect[100 697 200 710]>>]", "Name: Sample"},
	} {
		says(t, "a.pdf", pdfOf("", c[0]), "## Page 1\n\n"+c[1])
	}
	says(t, "a.pdf", pdfOf("", "BT /F 10 Tf 50 700 Td (5 ) Tj /S 10 Tf (m) Tj /F 10 Tf (g, not mg) Tj ET"), "## Page 1\n\n5 µg, not mg")
	says(t, "a.pdf", pdfOf("", "BT /C 10 Tf 50 700 Td <4e2d6587> Tj 0 -40 Td <4e2d> Tj ET"), "## Page 1\n\n中文\nThese pages may lack some characters, since the file does not embed their font: 1.")
	says(t, "a.pdf", pdfOf("", header+rows, rows), "## Page 1\n\n"+ledger+"\n\n## Page 2\n\n"+ledger)
}

func TestTextThatOverflowsLeavesTheNextCellAlone(t *testing.T) {
	const note, grid = "Paid against bill 197 of 2016", "45 660 0.5 55 re f 145 660 0.5 55 re f 245 660 0.5 55 re f 45 715 200 0.5 re f 45 695 200 0.5 re f 45 682 200 0.5 re f 45 660 200 0.5 re f "
	clipped := "q 45 680 100 20 re W n " + at(686, 50, note) + "Q "
	for _, row := range []string{
		clipped + at(686, 175.5, 750),      // the number starts just where the hidden end stops
		clipped + at(686, 180, 750),        // or a space after it
		at(686, 50, note, 150, 750),        // the two are drawn over each other
		at(686, 50, note, 172, 750),        // or only their ends are
		grid + clipped + at(686, 200, 750), // the text crosses a rule
	} {
		says(t, "a.pdf", pdfOf("", at(700, 50, "Note", 150, "Amount")+row+at(672, 50, "Rent", 170, 9)), "## Page 1\n\n| Note | Amount |\n|---|---|\n| "+note+" | 750 |\n| Rent | 9 |")
	}
	says(t, "a.pdf", pdfOf("", at(700, 50, "Day", 100, "No", 150, "Type")+at(686, 50, "Mon", 136, 38, 150, "BP")+at(672, 50, "Tue", 141.5, 4, 150, "JV")),
		"## Page 1\n\n| Day | No | Type |\n|---|---|---|\n| Mon | 38 | BP |\n| Tue | 4 | JV |")
	says(t, "a.pdf", pdfOf("", at(700, 50, "Day", 100, "Fee")+at(686, 50, "Mon", 160, 5)+at(672, 50, "Tue", 100, "n/a")),
		"## Page 1\n\n| Day | Fee |\n|---|---|\n| Mon | 5 |\n| Tue | n/a |")
}

func TestMergedCellsInATableWithoutRules(t *testing.T) {
	const unsure = "\nThese pages have a table without lines, in which an empty cell may be merged with one next to it: 1."
	const head = "## Page 1\n\n| Site | Day | Fee |\n|---|---|---|\n"
	const merged = "| Oslo | Mon | 5 |\n| Oslo | Tue | 6 |\n| Oslo | Wed | 7 |\n| Bergen | Mon | 8 |\n| Bergen | Tue | 9 |"
	sites := func(oslo, bergen int) string {
		return at(oslo, 50, "Oslo") + at(686, 150, "Mon", 250, 5) + at(672, 150, "Tue", 250, 6) + at(658, 150, "Wed", 250, 7) +
			at(bergen, 50, "Bergen") + at(644, 150, "Mon", 250, 8) + at(630, 150, "Tue", 250, 9)
	}
	for rows, want := range map[string]string{
		sites(672, 637): merged,
		sites(658, 630): merged,
		sites(686, 644): "| Oslo | Mon | 5 |\n|  | Tue | 6 |\n|  | Wed | 7 |\n| Bergen | Mon | 8 |\n|  | Tue | 9 |" + unsure,
		at(686, 50, "Oslo", 150, "Mon") + at(679, 250, 5) + at(672, 50, "Bergen", 150, "Tue") + at(658, 50, "Molde", 150, "Wed", 250, 7): "| Oslo | Mon | 5 |\n| Bergen | Tue | 5 |\n| Molde | Wed | 7 |",
		at(674, 50, "Oslo") + at(686, 150, "Mon,") + at(674, 150, "Tue and") + at(662, 150, "Wed") + at(674, 250, 5):                     "| Oslo | Mon, Tue and Wed | 5 |",
		at(686, 50, "Oslo", 150, "Mon", 250, "free") + at(672, 50, "Bergen", 195, "shut for the season"):                                 "| Oslo | Mon | free |\n| Bergen |  | shut for the season |" + unsure,
	} {
		says(t, "a.pdf", pdfOf("", at(700, 50, "Site", 150, "Day", 250, "Fee")+rows), head+want)
	}
	says(t, "a.pdf", pdfOf("", at(686, 50, "Rent")+at(672, 50, "Sale")+at(700, 150, "In", 250, "Out")+at(686, 150, 1, 250, 2)+at(672, 150, 3, 250, 4)),
		"## Page 1\n\n|  | In | Out |\n|---|---|---|\n| Rent | 1 | 2 |\n| Sale | 3 | 4 |")
}

func TestAChartDoesNotPassForText(t *testing.T) {
	columns := at(700, 60, "50") + at(660, 160, "31") + at(620, 260, "10") + at(590, 50, "High", 150, "Middle", 250, "Low")
	says(t, "a.pdf", pdfOf("", columns), "## Page 1\n\n50\n\n31\n\n10\n\nHigh  Middle  Low\n"+
		"These pages have numbers that stand apart from any words, as in a chart, so the text may not show what each belongs to: 1.")
}

func TestAHeaderIsNotCarriedPastAParagraph(t *testing.T) {
	const sentence = "This paragraph stands between the two tables of the file."
	first, second := at(700, 50, "Entry", 200, "In")+at(686, 50, "Sale", 200, 750), at(686, 50, "Men", 200, 42)+at(672, 50, "Women", 200, 58)
	says(t, "a.pdf", pdfOf("", first, at(780, 50, sentence)+at(768, 50, sentence)+at(756, 50, sentence)+second),
		"## Page 1\n\n| Entry | In |\n|---|---|\n| Sale | 750 |\n\n## Page 2\n\n"+strings.Repeat(sentence+"\n", 3)+"\n| Men | 42 |\n|---|---|\n| Women | 58 |")
}

func TestAStatementAsABrowserPrintsIt(t *testing.T) {
	const statement = "| Date | Text | Out | In | Balance |\n|---|---|---|---|---|\n| 01.01. | Rent due | 750 |  | 1000.00 |\n| 02.01. | Sale made |  | 750 | 1750.00 |\n| 03.01. | Fee due | 100 |  | 1650.00 |"
	// Three of its columns are parted by little more than a space.
	rows := at(600, 50, "Date", 84, "Text", 200, "Out", 258, "In", 273, "Balance") + at(586, 50, "01.01.", 84, "Rent due", 200, 750, 273, "1000.00") +
		at(572, 50, "02.01.", 84, "Sale made", 250, 750, 273, "1750.00") + at(558, 50, "03.01.", 84, "Fee due", 200, 100, 273, "1650.00")
	left, right := "The left column has a sentence", "The right column has another"
	for _, c := range [][2]string{
		{rows, statement},
		{at(626, 50, left) + at(614, 50, left) + at(626, 215, right) + at(614, 215, right) + rows, left + "\n" + left + "\n\n" + right + "\n" + right + "\n\n" + statement},
		{"BT /F 60 Tf 0.82 0.57 -0.57 0.82 70 500 Tm (DRAFT) Tj ET 50 568 270 0.5 re f " + rows, "DRAFT\n\n" + statement},
		// Text that a style has moved or faded is drawn after the rest of the page.
		{"BT /F 10 Tf 50 700 Td [(It is) -3280 (refunded.)] TJ ET " + at(688, 50, "Ask us.") + at(700, 68.3, "not so"), "It is not so refunded.\nAsk us."},
	} {
		says(t, "a.pdf", pdfOf("", c[0]), "## Page 1\n\n"+c[1])
	}
	says(t, "a.pdf", pdfOf("", "50 699 10 10 re S 110 699 10 10 re f "+at(700, 64, "Express", 124, "Insured")),
		"## Page 1\n\nExpress  Insured\nThese pages have small drawn boxes before words, and the text does not show their ticks or colours: 1.")
}

func TestTwoTablesWithALineBetweenThemStayApart(t *testing.T) {
	first := at(700, 50, "Site", 90, "Old", 125, "New") + at(686, 50, "Oslo", 90, 100, 125, 200) + at(672, 50, "Molde", 125, 300)
	second := at(628, 50, "Name of the part that is sold", 200, "In", 230, "Out") + at(614, 50, "A bolt with a nut and a washer", 230, 7) + at(600, 50, "A nut that fits any of the bolts", 200, 8)
	says(t, "a.pdf", pdfOf("", first+at(650, 50, "Parts")+second), "## Page 1\n\n| Site | Old | New |\n|---|---|---|\n| Oslo | 100 | 200 |\n| Molde |  | 300 |\n\nParts\n\n"+
		"| Name of the part that is sold | In | Out |\n|---|---|---|\n| A bolt with a nut and a washer |  | 7 |\n| A nut that fits any of the bolts | 8 |  |")
}

func TestNumbersStackedInOneCellDoNotPassForRows(t *testing.T) {
	const grid = "45 660 0.5 55 re f 145 660 0.5 55 re f 245 660 0.5 55 re f 45 715 200 0.5 re f 45 695 200 0.5 re f 45 660 200 0.5 re f "
	says(t, "a.pdf", pdfOf("", grid+at(700, 50, "Item", 150, "Cost")+at(682, 50, "Bolts", 150, 8)+at(668, 150, 9)), "## Page 1\n\n| Item | Cost |\n|---|---|\n| Bolts | 8 |\n|  | 9 |\n"+
		"These pages have a table with several lines of numbers in one cell, whose rows may be read wrongly: 1.")
}
