package document

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// A frame is a cell with a rule on each side, and the phrases in it.
type frame struct {
	box
	phrases []*phrase
}

// slack is how far apart, in points, the ends of rules may be and still meet.
const slack = 3

// ruledTables reads the tables whose every cell is framed. Their rules say what words alone cannot: which lines
// are one row, and which cells are merged.
func (l *layout) ruledTables(phrases []*phrase, rules []box, carried *layout) {
	var frames []*frame
	rules = joinRules(rules)
	for _, p := range phrases {
		around, ok := frameAround(p.box, rules)
		if !ok {
			continue
		}
		i := slices.IndexFunc(frames, func(f *frame) bool { return f.contains(p.box) })
		if i < 0 {
			i, frames = len(frames), append(frames, &frame{box: around})
		}
		frames[i].phrases = append(frames[i].phrases, p)
	}
	slices.SortStableFunc(frames, func(a, b *frame) int { return cmp.Compare(b.top, a.top) })
	for start, end := 0, 1; start < len(frames); start, end = end, end+1 {
		for bottom := frames[start].bottom; end < len(frames) && frames[end].top > bottom-slack; end++ {
			bottom = min(bottom, frames[end].bottom)
		}
		l.ruledTable(frames[start:end], carried)
	}
}

// joinRules makes one rule of those across the page that are drawn cell by cell.
func joinRules(rules []box) (joined []box) {
	for _, rule := range slices.SortedFunc(slices.Values(rules), func(a, b box) int { return cmp.Compare(a.left, b.left) }) {
		if i := slices.IndexFunc(joined, func(b box) bool { return b.union(rule).height() < slack && b.gapTo(rule) < 1 }); i >= 0 {
			joined[i].right = max(joined[i].right, rule.right)
		} else {
			joined = append(joined, rule)
		}
	}
	return joined
}

func (b box) contains(o box) bool {
	x := (o.left + o.right) / 2
	return b.left < x && x < b.right && b.bottom < o.middle() && o.middle() < b.top
}

// frameAround finds the nearest rule on each side of a box's centre.
func frameAround(b box, rules []box) (around box, ok bool) {
	around = box{math.Inf(-1), math.Inf(-1), math.Inf(1), math.Inf(1)}
	x, y := (b.left+b.right)/2, b.middle()
	for _, rule := range rules {
		switch at := (rule.left + rule.right) / 2; {
		case rule.width() >= slack || rule.bottom > y || rule.top < y:
		case at < x:
			around.left = max(around.left, at)
		default:
			around.right = min(around.right, at)
		}
	}
	for _, rule := range rules {
		// An underline or a strike-out does not reach the cell's sides.
		if rule.height() < slack && rule.left < around.left+slack && rule.right > around.right-slack {
			if rule.middle() < y {
				around.bottom = max(around.bottom, rule.middle())
			} else {
				around.top = min(around.top, rule.middle())
			}
		}
	}
	return around, !math.IsInf(around.width(), 0) && !math.IsInf(around.height(), 0)
}

// holdsOneCell is false where the rules leave out some rows or columns, as around a group of them.
func (f *frame) holdsOneCell() bool {
	lines := linesOf(f.phrases)
	figures := len(slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !l.hasFigure() || strings.HasPrefix(l[0].text, "•") }))
	return len(lines) == len(f.phrases) && figures < 2
}

// stacksNumbers reports whether a frame has lines of numbers where one beside it has a single line. They may be rows, or one cell.
func (f *frame) stacksNumbers(all []*frame) bool {
	return !f.holdsOneCell() && len(linesOf(f.phrases)) == len(f.phrases) && slices.ContainsFunc(all, func(other *frame) bool {
		return len(other.phrases) == 1 && math.Abs(other.top-f.top) < slack && math.Abs(other.bottom-f.bottom) < slack
	})
}

func (l *layout) ruledTable(frames []*frame, carried *layout) {
	var lefts, tops []float64
	for _, f := range frames {
		if !f.holdsOneCell() {
			l.stacked = l.stacked || slices.ContainsFunc(frames, func(f *frame) bool { return f.stacksNumbers(frames) })
			return
		}
		lefts, tops = append(lefts, f.left), append(tops, -f.top)
	}
	if lefts, tops = distinct(lefts), distinct(tops); len(lefts) < 2 || len(tops) < 2 {
		return
	}
	var t table
	var first line
	for _, f := range frames {
		x, y := sort.SearchFloat64s(lefts, f.left-slack), sort.SearchFloat64s(tops, -f.top-slack)
		t.put(cell{y, x, sort.SearchFloat64s(tops, -f.bottom-slack) - y, sort.SearchFloat64s(lefts, f.right-slack) - x, f.text()})
		if y == 0 {
			first = append(first, &phrase{word: word{box: f.box, text: f.text()}})
		}
	}
	if first.hasFigure() && carried.header != nil && !slices.ContainsFunc(first, func(p *phrase) bool {
		return !slices.ContainsFunc(carried.header, func(name *phrase) bool { return math.Abs(name.left-p.left) < slack })
	}) {
		first = carried.header
		t = t.under(first, lefts)
	}
	if carried.header = nil; !first.hasFigure() {
		l.header, l.columns = first, len(first)
	}
	made := &block{text: t.render(l.draft, false), isTable: true}
	for _, f := range frames {
		for _, p := range f.phrases {
			p.block = made
		}
	}
}

// under returns a table beneath the header of the page before. Either may have columns that the other leaves empty.
func (t table) under(header line, lefts []float64) (joined table) {
	all := slices.Clone(lefts)
	for _, name := range header {
		all = append(all, name.left)
	}
	all = distinct(all)
	for _, name := range header {
		joined.put(cell{row: -1, column: sort.SearchFloat64s(all, name.left-slack), text: name.text})
	}
	for _, c := range t {
		c.column = sort.SearchFloat64s(all, lefts[c.column]-slack)
		joined.put(c)
	}
	return joined
}

// distinct sorts places, and keeps the first of those that lie together.
func distinct(places []float64) (kept []float64) {
	for _, place := range slices.Sorted(slices.Values(places)) {
		if kept == nil || place > kept[len(kept)-1]+slack {
			kept = append(kept, place)
		}
	}
	return kept
}

func (f *frame) text() (text string) {
	for i, l := range linesOf(f.phrases) {
		if marker, _, _ := strings.Cut(l[0].text, " "); i == 0 || listMarker.MatchString(marker) {
			text += "\n" + l[0].text
		} else {
			text = wrapped(text, l[0].text)
		}
	}
	return text
}
