package document

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// partAtColumns cuts the phrases that hold two cells with no gap between them: where a word starts just as a column's name does.
func partAtColumns(lines []line, header line) []line {
	if header.hasFigure() {
		return lines
	}
	all := slices.Concat(lines...)
	// No word crosses a true column's edge.
	names := slices.DeleteFunc(slices.Clone(header[1:]), func(name *phrase) bool {
		return slices.ContainsFunc(all, func(p *phrase) bool {
			return p.left < name.left && p.right > name.left && slices.ContainsFunc(p.words, func(w word) bool { return w.left < name.left-1 && w.right > name.left-1 })
		})
	})
	startsColumn := func(w word) bool { // a letter such as J reaches a little to the left
		return slices.ContainsFunc(names, func(name *phrase) bool { return name.left-1 < w.left && w.left < name.left+0.05 })
	}
	return partWhere(lines, func(_, w word) bool { return startsColumn(w) })
}

// partAtGutters cuts the phrases whose cells are set closely, where a strip wider than a space is blank in every row.
func partAtGutters(lines []line) []line {
	var words []word
	rows := 0
	for _, l := range lines {
		if len(l) > 1 {
			rows++
			for _, p := range l {
				words = append(words, p.words...)
			}
		}
	}
	if rows < 3 {
		return lines
	}
	slices.SortFunc(words, func(a, b word) int { return cmp.Compare(a.left, b.left) })
	var gutters []float64
	for i, right := 1, words[0].right; i < len(words); i, right = i+1, max(right, words[i].right) {
		if w := words[i]; w.left-right > 0.4*w.height() {
			gutters = append(gutters, (right+w.left)/2)
		}
	}
	return partWhere(lines, func(before, w word) bool {
		return w.joint != sameStroke && sort.SearchFloat64s(gutters, before.right) < sort.SearchFloat64s(gutters, w.left)
	})
}

// partWhere cuts phrases between the words that are in different cells.
func partWhere(lines []line, apart func(before, w word) bool) (parted []line) {
	for _, l := range lines {
		var cells line
		for _, p := range l {
			from := 0
			for i, w := range p.words {
				if i > 0 && apart(p.words[i-1], w) && !listMarker.MatchString(p.words[i-1].text) {
					cells, from = append(cells, p.part(from, i)), i
				}
			}
			if from > 0 {
				p = p.part(from, len(p.words))
			}
			cells = append(cells, p)
		}
		parted = append(parted, cells)
	}
	return parted
}

// part makes a phrase of some of the words.
func (p *phrase) part(from, to int) *phrase {
	part := &phrase{word: p.words[from], words: p.words[from:to], order: p.order}
	part.spell()
	return part
}

// spell gives a phrase the text and the width of its words.
func (p *phrase) spell() {
	texts := make([]string, len(p.words))
	for i, w := range p.words {
		texts[i], p.left, p.right = w.text, min(p.left, w.left), max(p.right, w.right)
	}
	p.text = strings.Join(texts, " ")
}

func (l line) has(column int) bool {
	return slices.ContainsFunc(l, func(p *phrase) bool { return p.column == column })
}

// wraps reports whether a phrase is the next line of another's cell.
func (p *phrase) wraps(above *phrase) bool {
	return above != nil && p.column == above.column && p.order == above.order+1 && above.bottom-p.top <= p.height()/2 && (!isFigure(p.text) || !isFigure(above.text))
}

// tableOf finds merged cells only in a table that is drawn strictly by rows. A chart's labels also line up, but are not.
func tableOf(lines []line, wraps bool) table {
	if t, inOrder := cellsIn(liftMerged(lines), true); wraps && inOrder {
		return t
	}
	t, _ := cellsIn(lines, wraps)
	return t
}

// cellsIn makes each line a row. With wraps, a line that only goes on with the cells above it joins them.
func cellsIn(lines []line, wraps bool) (t table, inOrder bool) {
	type open struct {
		index int
		last  *phrase
	}
	above, merged, y := map[int]open{}, map[int]*phrase{}, 0
	// bands has the height that each row's own cells take.
	bands, lifted := []box{{}}, false
	var starts []*phrase
	for _, l := range lines {
		goOn, fresh := 0, 0
		for _, p := range l {
			if last := above[p.column].last; p.wraps(last) {
				goOn++
			} else if last == nil && lifted {
				fresh++ // as the lifted cell was, it is set beside the middle of a taller one
			}
		}
		if !wraps || goOn == 0 || goOn+fresh < len(l) {
			y, bands, lifted = y+1, append(bands, box{bottom: math.Inf(1), top: math.Inf(-1)}), false
			clear(above)
		}
		for _, p := range l {
			at, ok := above[p.column]
			if ok {
				t[at.index].text = wrapped(t[at.index].text, p.text)
			} else {
				at.index, t, starts = len(t), append(t, cell{y, p.column, 1, 1, p.text}), append(starts, p)
			}
			if above[p.column] = (open{at.index, p}); p.lifted {
				merged[at.index], lifted = p, true
			} else {
				bands[y] = bands[y].union(p.box)
			}
		}
	}
	for i, p := range merged {
		t[i].down = t.reach(i, p.box, bands)
	}
	return t, slices.IsSortedFunc(starts, byOrder)
}
