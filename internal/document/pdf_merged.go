package document

import (
	"math"
	"slices"
)

// liftMerged moves each merged cell to the line that it starts on. Programs draw a table row by row, and so draw such
// a cell with its first row, even if it stands beside a lower one.
func liftMerged(lines []line) []line {
	lines, lineOf := slices.Clone(lines), map[*phrase]int{}
	for y, l := range lines {
		lines[y] = slices.Clone(l)
		for _, p := range l {
			lineOf[p] = y
		}
	}
	drawn := slices.SortedStableFunc(slices.Values(slices.Concat(lines...)), byOrder)
	for end := len(drawn); end > 0; {
		start := end - 1
		for start > 0 && drawn[start].wraps(drawn[start-1]) {
			start--
		}
		p, last := drawn[start], drawn[end-1]
		own, first := lineOf[p], lineOf[p]
		if end < len(drawn) && lineOf[drawn[end]] < own && drawn[end].column > p.column {
			first = lineOf[drawn[end]]
		} else if start > 0 && drawn[start-1].column < p.column && end < len(drawn) && drawn[end].top > last.bottom+last.height()/4 && drawn[end].column < p.column {
			first = min(own, lineOf[drawn[start-1]])
		}
		// Several lines under an empty corner are the rows' names, drawn before all else.
		if first < own && (first > 0 || p == last) && !slices.ContainsFunc(lines[first:own], func(l line) bool { return l.has(p.column) }) {
			merged := *p
			for _, q := range drawn[start:end] {
				if lines[lineOf[q]] = slices.DeleteFunc(lines[lineOf[q]], func(o *phrase) bool { return o == q }); q != p {
					merged.text = wrapped(merged.text, q.text)
				}
			}
			merged.box, merged.lifted, lineOf[p] = p.union(last.box), true, first
			lines[first] = append(lines[first], &merged)
			slices.SortStableFunc(lines[first], func(a, b *phrase) int { return a.column - b.column })
		}
		end = start
	}
	return slices.DeleteFunc(lines, func(l line) bool { return len(l) == 0 })
}

// reach counts the rows that a merged cell covers: those that it is centred on, or else those down to its own line.
func (t table) reach(i int, at box, bands []box) int {
	first, down := t[i].row, 1
	end := len(bands)
	if next := slices.IndexFunc(t[i+1:], func(c cell) bool { return c.column == t[i].column }); next >= 0 {
		end = t[i+1+next].row
	}
	for y := first + 1; y < end; y++ {
		if math.Abs(bands[first].union(bands[y]).middle()-at.middle()) < min(at.height(), bands[y].height())/4 {
			return y - first + 1
		} else if bands[y].top > at.bottom+1 {
			down = y - first + 1
		}
	}
	return down
}

// mayMergeDown reports whether a name in the first column has a row beside it that is like its own but has no name.
// Without lines, nothing says whether the name is that row's too.
func (t table) mayMergeDown() bool {
	columns, named := map[int][]int{}, map[int]bool{}
	for _, c := range t {
		for y := c.row; y < c.row+c.down; y++ {
			if c.column == 0 {
				named[y] = true
			} else {
				columns[y] = append(columns[y], c.column)
			}
		}
	}
	return slices.ContainsFunc(t, func(c cell) bool {
		own, above, below := columns[c.row], columns[c.row-1], columns[c.row+1]
		if own == nil && slices.Equal(above, below) && len(above) > 1 { // it stands between two rows
			own = above
		}
		return c.column == 0 && c.row > 1 && own != nil && !isFigure(c.text) &&
			(!named[c.row-1] && c.row > 2 && slices.Equal(own, above) || !named[c.row+1] && slices.Equal(own, below))
	})
}

// mayMergeAcross reports whether a text starts well before its column, in which others are set to the left, beside an empty cell.
func mayMergeAcross(header line, rows []line) bool {
	all := slices.Concat(rows...)
	return slices.ContainsFunc(header[1:], func(name *phrase) bool {
		return slices.ContainsFunc(all, func(p *phrase) bool { return math.Abs(p.left-name.left) < 1 }) &&
			slices.ContainsFunc(rows, func(l line) bool {
				return len(l) > 1 && !l.has(name.column-1) && slices.ContainsFunc(l, func(p *phrase) bool {
					return p.column == name.column && !isFigure(p.text) && p.left < name.left-2*p.height()
				})
			})
	})
}
