package document

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"

	"bridle/internal/value"
)

// A table is what every format's tables become. It holds only cells that say something, so empty space costs nothing.
type table []cell

// A cell starts at a row and a column, and may be merged with more of them.
type cell struct {
	row, column, down, across int
	text                      string
}

func (t *table) put(c cell) {
	if c.text = strings.TrimSpace(tidy(c.text)); c.text != "" {
		c.down, c.across = max(c.down, 1), max(c.across, 1)
		*t = append(*t, c)
	}
}

// setAside takes the text out of a cell that holds only pictures, so that they do not make a page's layout look like a grid.
// One with a name before it and another above it, such as a tick, is a value and stays.
func (t table) setAside(c *cell) (pictures string) {
	if onlyPictures(c.text) && (len(t) == 0 || t[len(t)-1].row != c.row ||
		!slices.ContainsFunc(t[:min(len(t), 200)], func(name cell) bool { return name.row < c.row && name.column == c.column })) {
		pictures, c.text = c.text, ""
	}
	return pictures
}

// A row has a place for each column. A merged cell stands in every place that it covers.
type row struct {
	cells []*cell
	// afterGap is true when empty rows stood before it.
	afterGap bool
}

// rows lays the table out, without the rows and columns in which no cell starts.
func (t table) rows(d *draft) []row {
	var ys, xs []int
	for _, c := range t {
		ys, xs = append(ys, c.row), append(xs, c.column)
	}
	slices.Sort(ys)
	slices.Sort(xs)
	if ys, xs = slices.Compact(ys), slices.Compact(xs); !d.span(len(ys) * len(xs)) {
		return nil
	}
	rows := make([]row, len(ys))
	for y := range rows {
		rows[y] = row{make([]*cell, len(xs)), y > 0 && ys[y] > ys[y-1]+1}
	}
	for i := range t {
		c := &t[i]
		top, bottom, left, right := sort.SearchInts(ys, c.row), sort.SearchInts(ys, c.row+c.down), sort.SearchInts(xs, c.column), sort.SearchInts(xs, c.column+c.across)
		if !d.span((bottom-top)*(right-left) - 1) {
			return nil
		}
		if twin := rows[top].cells[left]; twin != nil && twin.row == c.row && twin.column == c.column { // as a PDF's overlapping frames are
			if twin.text += "\n" + c.text; !d.hold(len(twin.text)) {
				return nil
			}
			continue
		}
		for _, r := range rows[top:bottom] {
			for x := left; x < right; x++ {
				r.cells[x] = cmp.Or(r.cells[x], c)
			}
		}
		rows[top].cells[left] = c // even where another's merge overlaps it
	}
	return rows
}

// texts gives each of the row's cells once.
func (r row) texts() (texts []string) {
	for x, c := range r.cells {
		if c != nil && (x == 0 || c != r.cells[x-1]) {
			texts = append(texts, c.text)
		}
	}
	return texts
}

func (r row) filled() (n int) {
	for _, c := range r.cells {
		if c != nil {
			n++
		}
	}
	return n
}

func (r row) hasFigure() bool { return slices.ContainsFunc(r.texts(), isFigure) }

// isFigure reports whether a text is a number, an amount or a date.
func isFigure(text string) bool {
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
}

// headerAt finds the header among the first rows. Titles and notes above it fill few columns, or are one merged cell.
func headerAt(rows []row) int {
	widths := make([]int, len(rows))
	for y, r := range rows {
		widths[y] = r.filled()
	}
	slices.Sort(widths)
	widest := widths[len(widths)-1]
	if usual := widths[len(widths)*2/3]; usual > 1 { // a few rows may have a stray cell
		widest = usual
	}
	for y, r := range rows[:min(len(rows)-1, 20)] {
		filled, distinct := r.filled(), len(r.texts())
		if r.cells[0] == nil && (distinct > 1 || widest == 2) { // an empty corner
			filled, distinct = filled+1, distinct+1
		}
		if distinct < 2 || filled*3 <= widest*2 {
			continue
		}
		if y > 0 && r.hasFigure() && r.cells[0] != nil && !r.afterGap && len(rows[y-1].texts()) > 1 && !rows[y-1].hasFigure() {
			return y - 1 // it names only some of the columns
		}
		return y
	}
	return 0
}

// subdivides reports whether a row goes on with the header above it: it has cells only under merged ones.
func (r row) subdivides(above row) bool {
	for x, c := range r.cells {
		if upper := above.cells[x]; c != nil && upper != nil && c != upper && (upper.across == 1 || len(r.texts()) < 2) {
			return false
		}
	}
	return slices.ContainsFunc(above.cells, func(c *cell) bool { return c != nil && c.across > 1 }) &&
		(!r.hasFigure() || r.cells[0] == nil || r.cells[0] == above.cells[0])
}

// namesOf returns the names of the columns, and the rows under them.
func namesOf(rows []row) (names []string, body []row) {
	depth := 1
	for depth < min(len(rows)-1, 4) && rows[depth].subdivides(rows[depth-1]) {
		depth++
	}
	for x := range rows[0].cells {
		var parts []string
		for y, r := range rows[:depth] {
			if c := r.cells[x]; c != nil && (y == 0 || c != rows[y-1].cells[x]) {
				parts = append(parts, strings.Fields(flatten(c.text, " "))...)
			}
		}
		names = append(names, strings.Join(parts, " "))
	}
	return names, rows[depth:]
}

// stacked parts the tables that stand one under another on a sheet, with empty rows between them.
func stacked(rows []row) (tables [][]row) {
	start := 0
	for y := 1; y < len(rows); {
		end := y + 1
		for end < len(rows) && !rows[end].afterGap {
			end++
		}
		if block := rows[y:end]; block[0].afterGap && len(block) > 1 {
			if h := headerAt(block); len(block[h].texts()) > 1 && !block[h].hasFigure() && block[h+1].hasFigure() {
				tables, start = append(tables, rows[start:y]), y
			}
		}
		y = end
	}
	return append(tables, rows[start:])
}

const betweenCells = " | "

// render writes a table as a Markdown grid. With asRecords, or if it is mostly empty, each row is a paragraph that names
// its columns, provided that the header is beyond doubt.
func (t table) render(d *draft, asRecords bool) string {
	rows := t.rows(d)
	if rows == nil {
		return ""
	}
	out := tableWriter{draft: d}
	first := true
	for _, rows := range stacked(rows) {
		if len(rows) == 1 || !slices.ContainsFunc(rows, func(r row) bool { return len(r.texts()) > 1 }) {
			out.loose(rows)
			continue
		}
		h := headerAt(rows)
		out.loose(rows[:h])
		sure := first && len(slices.MaxFunc(rows[h].texts(), func(a, b string) int { return len(a) - len(b) })) <= maxLine && (!rows[h].hasFigure() || rows[h].cells[0] == nil)
		sparse := len(rows[h].cells) > 8 && len(t)*4 < len(rows)*len(rows[h].cells)
		out.table(rows[h:], sure && (asRecords || sparse))
		first = false
	}
	return strings.TrimSpace(out.String())
}

type tableWriter struct {
	strings.Builder
	draft *draft
}

func (w *tableWriter) put(text string) bool {
	if _, _ = w.WriteString(text); w.Len() > MaxText {
		w.draft.fail(errTooMuchText)
	}
	return w.draft.err == nil
}

// loose writes rows that have no header: titles, notes, and tables that only arrange a page.
func (w *tableWriter) loose(rows []row) {
	for _, r := range rows {
		between, texts := betweenCells, r.texts()
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "\n") }) {
			between = "\n\n"
		}
		if !w.put(strings.Join(texts, between) + "\n\n") {
			return
		}
	}
}

func (w *tableWriter) table(rows []row, asRecords bool) {
	size := 0
	for _, c := range rows[0].cells {
		if c != nil {
			size += len(c.text)
		}
	}
	if size > MaxText {
		w.draft.fail(errTooMuchText)
		return
	}
	names, body := namesOf(rows)
	used := func(x int) bool {
		return names[x] != "" || slices.ContainsFunc(body, func(r row) bool { return r.cells[x] != nil })
	}
	width := len(names)
	for !used(width - 1) { // another table on the sheet is wider
		width--
	}
	if names = names[:width]; !asRecords {
		w.put(gridRow(names) + strings.Repeat("|---", width) + "|\n")
	}
	unsaid := slices.Clone(names)
	for _, r := range body {
		texts := r.under(names)
		for x, text := range texts {
			if size += len(text); size > MaxText {
				w.draft.fail(errTooMuchText)
				return
			} else if text != "" {
				texts[x], unsaid[x] = flatten(text, "; "), ""
			}
		}
		if asRecords && !w.put(record(names, texts)+"\n\n") || !asRecords && !w.put(gridRow(texts)) {
			return
		}
	}
	if !asRecords {
		w.put("\n")
	} else if unsaid = slices.DeleteFunc(unsaid, func(name string) bool { return name == "" }); len(unsaid) > 0 {
		w.put("Empty columns: " + strings.Join(unsaid, betweenCells) + "\n\n")
	}
}

// under gives the row's text for each name. A merged cell is said again under each other name, unless it is a heading across the table.
func (r row) under(names []string) []string {
	texts, banner := make([]string, len(names)), len(r.texts()) == 1
	for x, c := range r.cells[:len(names)] {
		if c != nil && (x == 0 || c != r.cells[x-1] || !banner && names[x] != "" && names[x] != names[x-1]) {
			texts[x] = c.text
		}
	}
	return texts
}

// flatten puts a cell's paragraphs, list items and inner tables on one line.
func flatten(text, between string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); strings.Contains(text, "\n") {
			if line = strings.TrimPrefix(line, "- "); isRule(line) {
				continue
			} else if strings.HasPrefix(line, "| ") {
				line = strings.Join(cellsOf(line), ", ")
			}
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, between)
}

func gridRow(texts []string) string {
	var line strings.Builder
	for _, text := range texts {
		line.WriteString("| " + strings.ReplaceAll(text, "|", `\|`) + " ")
	}
	return line.String() + "|\n"
}

// record writes a row with the names of its columns. One too long for a passage is several, which all start with its first cell.
func record(names, texts []string) string {
	var out strings.Builder
	key, start := "", 0
	for x, text := range texts {
		if text == "" {
			continue
		} else if x < len(names) && names[x] != "" {
			text = value.Cut(names[x], maxLine) + ": " + text
		}
		switch {
		case key == "":
			key = value.Cut(text, maxLine)
		case out.Len()-start+len(text) > passageSize-10 && out.Len()-start > len(key):
			out.WriteString("\n\n")
			start = out.Len()
			out.WriteString(key + betweenCells)
		default:
			out.WriteString(betweenCells)
		}
		out.WriteString(text)
	}
	return out.String()
}
