package document

import (
	"math"
	"slices"
)

// fillGaps moves a word that is drawn after the rest of its line into the gap that was left for it. LibreOffice
// draws so whatever the line's own font lacks, such as ☑ or ₹.
func fillGaps(words []word) (placed []word) {
	lastMoved := false
	for _, w := range words {
		at := placeInLine(w, placed)
		moves := at < len(placed)
		if moves {
			w.joint = sameStroke
		}
		if placed = slices.Insert(placed, at, w); moves {
			placed = joinIfTouching(placed, at+1)
		}
		if at > 0 && (moves || lastMoved) {
			placed = joinIfTouching(placed, at)
		}
		lastMoved = moves
	}
	return placed
}

// joinIfTouching makes one word of words[i] and the one before it, if there is no space between them.
func joinIfTouching(words []word, i int) []word {
	left, right := &words[i-1], words[i]
	if !left.sharesLine(right.box) || math.Abs(right.left-left.right) > 0.1*right.height() {
		return words
	}
	left.right, left.text = right.right, left.text+right.text
	return slices.Delete(words, i, i+1)
}

// longestLine is how many words back a gap is sought.
const longestLine = 100

// placeInLine returns where w goes among the words before it: into a gap on its line that it fits closely, or else at the end.
func placeInLine(w word, before []word) int {
	slack, at := 0.15*w.height(), len(before)
	onLine := func(i int) bool {
		return i >= max(0, len(before)-longestLine) && before[i].sharesLine(w.box) && !before[i].turned && !before[i].backwards
	}
	near := func(i int) bool { return onLine(i) && w.gapTo(before[i].box) < 0.7*w.height() }
	for onLine(at-1) && before[at-1].left > w.right-slack {
		at--
	}
	overlaps := onLine(at-1) && before[at-1].right > w.left+slack
	if at == len(before) || overlaps || w.turned || w.backwards || !near(at-1) && !near(at) {
		return len(before)
	}
	return at
}
