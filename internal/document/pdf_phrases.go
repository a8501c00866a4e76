package document

import (
	"math"
	"slices"
)

type word struct {
	box
	text string
	// turned is true when it runs another way than the page's text, as a note in a margin does.
	turned bool
	// backwards is true when its letters run from right to left, as in Hebrew or in a mirror.
	backwards bool
	joint     joint
}

// A phrase is words on one line with no wide gap between them.
type phrase struct {
	word
	words []word
	// order is its place among what the page draws, which is the order of reading in all but tables.
	order, column int
	// parted is true when it is surely in another cell than the phrase before.
	parted bool
	// lifted is true when it is a merged cell that has been moved to its first line.
	lifted bool
	// block is the table or line that it has been made a part of.
	block *block
}

func phrasesOf(words []word, rules []box) (phrases []*phrase) {
	for start, end, parted := 0, 1, false; start < len(words); start, end = end, end+1 {
		p := &phrase{word: words[start], parted: parted}
		overflows := false
		for ; end < len(words); end++ {
			w, before := words[end], words[end-1]
			gap := w.gapTo(before.box)
			overflows = w.joint == overflowed && !w.turned && w.left > p.left+w.height()
			parted = overflows || ruleBetween(before, w, rules)
			opensItem := end == start+1 && gap < 3*w.height() && (phrases == nil || !phrases[len(phrases)-1].sharesLine(w.box)) && listMarker.MatchString(before.text)
			near := w.sharesLine(before.box) && (gap < 0.7*min(w.height(), before.height()) || opensItem) && !parted
			if w.turned != before.turned || !near && (!w.turned || gap >= 0) {
				break
			}
		}
		p.words = words[start:end]
		if p.spell(); overflows { // only its start is surely in its own cell
			p.right, p.words = min(p.words[0].right, (p.left+words[end].left)/2), []word{p.word}
		}
		phrases = append(phrases, p)
	}
	return phrases
}

// ruleBetween reports whether a rule parts two words. A text that overflows its cell only crosses one, in a single stroke.
func ruleBetween(before, w word, rules []box) bool {
	return (w.joint != sameStroke || w.gapTo(before.box) > 0.35*w.height()) && slices.ContainsFunc(rules, func(rule box) bool {
		return rule.width() < 3 && rule.left > before.right-1.5 && rule.right < w.left+1.5 && rule.bottom < w.middle() && rule.top > w.middle()
	})
}

// closeSpaces joins phrases across the wide spaces of justified text.
func closeSpaces(phrases []*phrase) (joined []*phrase) {
	closes := make([]bool, len(phrases))
	for i := range phrases {
		closes[i] = followsSpace(phrases, i)
	}
	for start, end := 0, 1; start < len(phrases); start, end = end, end+1 {
		open := 0
		for ; end < len(phrases) && continuesLine(phrases, end); end++ {
			if !closes[end] {
				open++
			}
		}
		if open >= 2 && !isProse(phrases[start:end]) { // it is a table's row in any case
			clear(closes[start:end])
		}
	}
	for i, p := range phrases {
		if last := len(joined) - 1; closes[i] {
			joined[last].right, joined[last].text = p.right, joined[last].text+" "+p.text
			joined[last].words = append(slices.Clip(joined[last].words), p.words...)
		} else {
			p.order, joined = len(joined), append(joined, p)
		}
	}
	return joined
}

// continuesLine reports whether a phrase stands to the right of the one drawn before it.
func continuesLine(phrases []*phrase, i int) bool {
	return i > 0 && phrases[i].sharesLine(phrases[i-1].box) && phrases[i].left > phrases[i-1].left
}

// followsSpace reports whether the gap before a phrase is only a wide space. A gap that narrow parts two columns
// only if a line nearby has one that starts or ends at the same place, or lies over it beside a figure.
func followsSpace(phrases []*phrase, i int) bool {
	p := phrases[i]
	if !continuesLine(phrases, i) || p.parted || p.gapTo(phrases[i-1].box) >= 2*p.height() {
		return false
	}
	for j, q := range phrases {
		if math.Abs(q.middle()-p.middle()) >= 4*p.height() || q.sharesLine(p.box) || !continuesLine(phrases, j) {
			continue
		}
		beforeP, beforeQ := phrases[i-1], phrases[j-1]
		aligned := math.Abs(q.left-p.left) <= 0.3 || math.Abs(beforeQ.right-beforeP.right) <= 0.3
		stacked := q.gapTo(p.box) <= 0 && beforeQ.gapTo(p.box) >= 0 && q.gapTo(beforeP.box) >= 0
		if aligned || stacked && (isFigure(p.text) || isFigure(q.text)) {
			return false
		}
	}
	return true
}

// isProse reports whether phrases are as long as the lines of a paragraph.
func isProse(phrases []*phrase) bool {
	length := 0
	for _, p := range phrases {
		length += len(p.text)
	}
	return length > 25*len(phrases)
}
