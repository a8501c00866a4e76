package document

import (
	"slices"
	"sort"
)

// placeInColumns gives each phrase its column, and returns how many there are.
func placeInColumns(lines []line) int {
	columns := columnsOf(lines)
	// named and filled say whether a column has anything in the first line, and in the rows under it.
	named, filled := make([]bool, len(columns)+1), make([]bool, len(columns)+1)
	for y, l := range lines {
		for _, p := range l {
			p.column, _ = touched(columns, p.box)
			named[p.column], filled[p.column] = named[p.column] || y == 0, filled[p.column] || y > 0 && len(l) > 1
		}
	}
	// A name that is set to the left or centred need not stand over numbers that are set to the right.
	// joinsLeft marks a column that is one with the column before it.
	joinsLeft := make([]bool, len(columns)+1)
	for x := range columns {
		left, right := x > 0 && !named[x-1] && !joinsLeft[x-1], x+1 < len(columns) && !named[x+1]
		switch {
		case !named[x]:
		case filled[x]: // by a word such as "n/a", which is set to the left among numbers
			joinsLeft[x+1] = x > 0 && right && takesTurns(lines[1:], x)
		case left && (!right || columns[x].gapTo(columns[x-1]) < columns[x].gapTo(columns[x+1])):
			joinsLeft[x] = true
		case right:
			joinsLeft[x+1] = true
		}
	}
	index, n := make([]int, len(columns)+1), 0
	for x := 1; x < len(columns); x++ {
		if !joinsLeft[x] {
			n++
		}
		index[x] = n
	}
	for _, p := range slices.Concat(lines...) {
		p.column = index[p.column]
	}
	return n + 1
}

// takesTurns reports whether a column has only words and the next only numbers, and no line has both.
func takesTurns(lines []line, x int) bool {
	return !slices.ContainsFunc(lines, func(l line) bool {
		return l.has(x) && l.has(x+1) || slices.ContainsFunc(l, func(p *phrase) bool {
			return p.column == x && isFigure(p.text) || p.column == x+1 && !isFigure(p.text)
		})
	})
}

// columnsOf finds where the columns lie, from the fullest lines first.
func columnsOf(lines []line) (columns []box) {
	for _, l := range slices.SortedStableFunc(slices.Values(lines), func(a, b line) int { return byLength(b, a) }) {
		for _, p := range l {
			switch from, to := touched(columns, p.box); to - from {
			case 0:
				columns = slices.Insert(columns, from, core(p.box))
			case 1:
				columns[from] = columns[from].union(core(p.box))
			case 2: // a long number reaches from the short ones to their name
				both := columns[from].union(columns[from+1])
				if isFigure(p.text) && !slices.ContainsFunc(lines, func(l line) bool { return l.over(both) > 1 }) {
					columns = slices.Replace(columns, from, to, both.union(core(p.box)))
				}
			}
		}
	}
	return columns
}

// core leaves out a box's very edges, at which a number can touch the name of the next column.
func core(b box) box {
	edge := min(1, b.width()/4)
	return box{b.left + edge, b.bottom, b.right - edge, b.top}
}

// touched returns the range of columns that a box is over.
func touched(columns []box, b box) (from, to int) {
	b = core(b)
	from = sort.Search(len(columns), func(x int) bool { return columns[x].right > b.left })
	for to = from; to < len(columns) && columns[to].left < b.right; {
		to++
	}
	return from, to
}
