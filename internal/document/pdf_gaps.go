package document

import (
	"math"
	"slices"
)

// fillGaps moves a word that is drawn late into the gap that was left for it. LibreOffice draws whatever a line's font lacks,
// such as ☑, after the rest of that line. Browsers draw text that a style has moved or faded after the rest of the page.
func fillGaps(words []word) (placed []word) {
	lastMoved, searches := false, 0
	for _, w := range words {
		at := placeInLine(w, placed)
		if at == len(placed) && at > 0 && w.bottom > placed[at-1].top && searches < maxGapSearches {
			at, searches = placeInEarlierLine(w, placed), searches+1
		}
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

// Gaps are sought so many words back in a line, and in earlier lines for so many of a page's words.
const longestLine, maxGapSearches = 100, 500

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

// placeInEarlierLine is stricter: w must fit between two words, no more than a space after the first.
func placeInEarlierLine(w word, before []word) int {
	slack := 0.15 * w.height()
	for i := 1; i < len(before) && !w.turned; i++ {
		left, right := before[i-1], before[i]
		if gap := w.left - left.right; gap > -slack && gap < 0.4*w.height() && w.right < right.left+slack && left.sharesLine(w.box) && right.sharesLine(w.box) {
			return i
		}
	}
	return len(before)
}
