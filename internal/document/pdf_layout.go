package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A layout turns pages of placed words into text. A PDF has no tables: only words that line up.
type layout struct {
	*draft
	// header and columns are those of the table that the page before ended with, which this one may go on with.
	header  []*phrase
	columns int
	// unsure is true when the page has a table whose merged cells cannot be told from empty ones.
	unsure bool
	// stacked is true when the page has a table with several lines of numbers in one framed cell.
	stacked bool
	// charted is true when the page has numbers whose meaning only their place shows.
	charted bool
}

type block struct {
	text    string
	isTable bool
	written bool
}

// maxPhrases is the most on a page that are searched for tables.
const maxPhrases = 5_000

func (l *layout) page(words []word, rules []box) string {
	phrases := phrasesOf(words, rules)
	carried := layout{header: l.header, columns: l.columns}
	if l.header, l.unsure, l.stacked = nil, false, false; len(phrases) <= maxPhrases {
		phrases = closeSpaces(phrases)
		l.ruledTables(phrases, rules, &carried)
		for _, flow := range flowsOf(slices.DeleteFunc(slices.Clone(phrases), func(p *phrase) bool { return p.turned || p.block != nil })) {
			for _, region := range regionsOf(linesOf(flow)) {
				if carried.header != nil && hasParagraphAbove(region[0][0], phrases) {
					carried.header = nil
				}
				if l.arrange(region, carried) {
					carried.header = nil
				}
			}
		}
	}
	l.charted = hasStrayFigures(phrases)
	var out strings.Builder
	var last *phrase
	for _, p := range phrases {
		switch {
		case p.block != nil && p.block.written:
			continue
		case last == nil:
		case p.block != nil && p.block.isTable, last.block != nil && last.block.isTable:
			out.WriteString("\n\n")
		case p.sharesLine(last.box):
			out.WriteString("  ")
		case last.bottom-p.top > 0.7*last.height() || p.bottom > last.top:
			out.WriteString("\n\n")
		default:
			out.WriteString("\n")
		}
		if last = p; p.block == nil {
			out.WriteString(p.text)
		} else {
			out.WriteString(p.block.text)
			p.block.written = true
		}
	}
	return strings.NewReplacer("~~ ~~", " ").Replace(brokenCode.ReplaceAllString(out.String(), "$1$3-$2$4"))
}

// hasParagraphAbove tells a page's own text from its letterhead, whose lines are shorter.
func hasParagraphAbove(first *phrase, phrases []*phrase) bool {
	long := 0
	for _, p := range phrases {
		if p.bottom > first.top && len(p.text) > 50 {
			long++
		}
	}
	return long >= 3
}

// hasStrayFigures reports whether more numbers stand alone than a page's number and date would explain.
func hasStrayFigures(phrases []*phrase) bool {
	stray := 0
	for _, p := range phrases {
		if p.block == nil && isFigure(p.text) {
			stray++
		}
	}
	return stray >= 3
}

// brokenCode matches a line's last hyphen that is surely part of its word, as in HR-204. Any other stays as the page has it.
var brokenCode = regexp.MustCompile(`(?:([\p{Lu}\d])-\n([\pL\d])|(\pL)-\n([\p{Lu}\d]))`)

var listMarker = regexp.MustCompile(`\A(?:[•‣⁃·.*o\p{So}\p{Co}]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)])\z`)

// flowsOf parts a page where its text goes on in another column. Short phrases that are drawn later, such as the
// values on a form, stay with those that they stand beside.
func flowsOf(phrases []*phrase) (flows [][]*phrase) {
	flow := 0
	var before []*phrase
	for start, end := 0, 1; start < len(phrases); start, end = end, end+1 {
		for end < len(phrases) && phrases[end].bottom-phrases[end-1].top < 8*phrases[end].height() {
			end++
		}
		if start > 0 && (isProse(before) || isProse(phrases[start:end])) {
			flows, flow = append(flows, phrases[flow:start]), start
		}
		before = phrases[start:end]
	}
	return append(flows, phrases[flow:])
}

// A line is phrases at one height, from left to right.
type line []*phrase

func linesOf(phrases []*phrase) (lines []line) {
	for _, p := range slices.SortedStableFunc(slices.Values(phrases), func(a, b *phrase) int { return cmp.Compare(b.middle(), a.middle()) }) {
		if last := len(lines) - 1; last >= 0 && p.sharesLine(lines[last][0].box) && p.height() < 4*lines[last][0].height() && lines[last][0].height() < 4*p.height() {
			lines[last] = append(lines[last], p)
		} else {
			lines = append(lines, line{p})
		}
	}
	for _, l := range lines {
		slices.SortStableFunc(l, func(a, b *phrase) int { return cmp.Compare(a.left, b.left) })
	}
	return lines
}

// regionsOf finds the runs of lines that have gaps in them. A line without one may stand among them if it keeps to one column.
func regionsOf(lines []line) (regions [][]line) {
	for start := 0; start < len(lines); start++ {
		if len(lines[start]) < 2 {
			continue
		}
		end, widest := start+1, lines[start]
		for y := end; y < len(lines); y++ {
			first, above := lines[y][0], lines[y-1][0]
			space := (above.bottom - first.top) / max(first.height(), above.height())
			anotherTable := y > end && y-start > 2 && y+1 < len(lines) && lines[y].clashesWith(widest) && lines[y+1].clashesWith(widest)
			if space > 2.5 || anotherTable || len(lines[y]) == 1 && (widest.over(first.box) > 1 || y-end > 8) {
				break
			} else if len(lines[y]) > 1 || end == y && space < 0.4 {
				end = y + 1
			}
			if len(lines[y]) > len(widest) {
				widest = lines[y]
			}
		}
		regions, start = append(regions, lines[start:end]), end-1
	}
	return regions
}

// arrange makes a region one block, unless it is paragraphs side by side. It reports whether that is a table.
func (l *layout) arrange(lines []line, carried layout) bool {
	for y := headerOf(lines) - 1; y > 0; y-- {
		if lines[y-1].crossesColumnsOfText() && isProse(lines[y]) { // they end just above the table
			lines = lines[y+1:]
			break
		}
	}
	own := slices.Concat(lines...)
	lines = partAtGutters(lines)
	cells, header := slices.Concat(lines...), headerOf(lines)
	if carried.header != nil && lines[header].hasFigure() {
		if continued := append([]line{carried.header}, lines...); placeInColumns(continued) == carried.columns {
			lines, header = continued, 0
		}
	}
	columns := placeInColumns(lines)
	byColumn := slices.IsSortedFunc(slices.SortedStableFunc(slices.Values(cells), byOrder), func(a, b *phrase) int { return a.column - b.column })
	gapped := len(slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return len(l) < 2 }))
	made := &block{isTable: gapped > 1}
	switch {
	case gapped > 1 && (byColumn && isProse(own) || columns < 2 || !linesUp(lines, columns)):
		return false
	case made.isTable:
		lines = partAtColumns(lines, lines[header])
		columns = placeInColumns(lines)
		t := tableOf(lines, !byColumn)
		made.text, l.unsure = t.render(l.draft, false), l.unsure || t.mayMergeDown() || mayMergeAcross(lines[header], lines[header+1:])
		if !lines[header].hasFigure() {
			l.header, l.columns = lines[header], columns
		}
	case isProse(own):
		return false
	default:
		own = lines[0]
		for _, p := range own {
			made.text = strings.TrimSpace(made.text + "  " + p.text)
		}
	}
	for _, p := range own {
		p.block = made
	}
	return made.isTable
}

// headerOf finds the first line that has most of the columns.
func headerOf(lines []line) int {
	widest := len(slices.MaxFunc(lines, byLength))
	return slices.IndexFunc(lines, func(l line) bool { return len(l)*3 > widest*2 })
}

func byOrder(a, b *phrase) int { return a.order - b.order }

func byLength(a, b line) int { return len(a) - len(b) }

// over counts the line's phrases that are above or below a box.
func (l line) over(b box) (n int) {
	for _, p := range l {
		if core(p.box).gapTo(b) < 0 {
			n++
		}
	}
	return n
}

// clashesWith reports whether either line has a phrase that reaches over two of the other's.
func (l line) clashesWith(other line) bool {
	return len(l) > 1 && (slices.ContainsFunc(l, func(p *phrase) bool { return other.over(p.box) > 1 }) ||
		slices.ContainsFunc(other, func(p *phrase) bool { return l.over(p.box) > 1 }))
}

func (l line) crossesColumnsOfText() bool {
	return len(l) > 1 && !slices.ContainsFunc(l, func(p *phrase) bool { return !isProse(line{p}) })
}

func (l line) hasFigure() bool {
	return slices.ContainsFunc(l, func(p *phrase) bool { return isFigure(p.text) })
}

// linesUp tells a table from justified text with wide spaces, whose gaps are not one above another.
func linesUp(lines []line, columns int) bool {
	clashes := 0
	for _, l := range lines {
		if len(slices.CompactFunc(slices.Clone(l), func(a, b *phrase) bool { return a.column == b.column })) < len(l) {
			clashes++
		}
	}
	return clashes*3 <= len(lines) && columns <= 2*len(slices.MaxFunc(lines, byLength))
}

// wrapped joins a cell's next line to it.
func wrapped(text, next string) string {
	if len(text) > 1 && strings.HasSuffix(text, "-") && !strings.HasSuffix(text, " -") {
		return text + next
	}
	return text + " " + next
}
