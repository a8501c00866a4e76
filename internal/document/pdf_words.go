package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// A glyph is a character that shows, with its place in PDFium's text.
type glyph struct {
	index int
	char  rune
	// spaced is true when it starts a word.
	spaced bool
	joint  joint
	look   look
	// box is as high as its font. Asking for it is slow, so most glyphs have none.
	box *box
}

func (r *pageReader) boxOf(g *glyph) box {
	if g.box == nil {
		g.box = new(r.upright.box(boxOf(try(r, r.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: r.text, Index: g.index}).Rect)))
	}
	return *g.box
}

// lineEndHyphen is what PDFium makes of a hyphen that ends a line, whose line break it then leaves out.
const lineEndHyphen = 2

// glyphs also counts the characters whose font does not say what they are.
func (r *pageReader) glyphs(count int) (glyphs []glyph, unknown int) {
	spaced := true
	for i := range count {
		char := rune(ask(r, r.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: r.text, Index: i}).Unicode) //nolint:gosec // a bad code becomes U+FFFD
		if char>>8 == privateCodes>>8 {
			char = r.inOwnFont(i, char)
		}
		switch last := len(glyphs) - 1; {
		case char == lineEndHyphen || char == '\ufffe' || char == '\u00ad':
			glyphs, spaced = append(glyphs, glyph{index: i, char: '-', spaced: spaced}), true
		case unicode.IsSpace(char):
			spaced = true
		case last >= 0 && utf16.IsSurrogate(glyphs[last].char) && utf16.IsSurrogate(char):
			glyphs[last].char = utf16.DecodeRune(glyphs[last].char, char)
		default:
			if unicode.IsControl(char) || unicode.Is(unicode.Co, char) {
				char, unknown = utf8.RuneError, unknown+1
			}
			glyphs, spaced = append(glyphs, glyph{index: i, char: char, spaced: spaced}), false
		}
	}
	return glyphs, unknown
}

// wordEnd returns the position after the word that glyphs[i] is in.
func wordEnd(glyphs []glyph, i int) int {
	end := i + 1
	for end < len(glyphs) && !glyphs[end].spaced {
		end++
	}
	return end
}

func (r *pageReader) readWords(count int) (known, unknown int) {
	glyphs, unknown := r.glyphs(count)
	glyphs = r.placeAccents(glyphs)
	r.markShifted(glyphs)
	r.markJoints(glyphs)
	var spelled [][]glyph
	for start, end := 0, 0; start < len(glyphs); start = end {
		end = wordEnd(glyphs, start)
		first, last := r.boxOf(&glyphs[start]), r.boxOf(&glyphs[end-1])
		w := word{box: first.union(last), turned: r.isTurned(glyphs[start]), backwards: last.left < first.left, joint: glyphs[start].joint}
		if first.sharesLine(last) {
			w.bottom, w.top = first.bottom, first.top
		}
		// Some programs say that Symbol's µ is the m whose place it has.
		if slices.ContainsFunc(r.symbols, func(b box) bool { return b.gapTo(w.box) < 0 && b.sharesLine(w.box) }) {
			for i := start; i < end; i++ {
				if g := &glyphs[i]; g.char <= unicode.MaxASCII && unicode.IsLetter(g.char) {
					g.char = r.inOwnFont(g.index, g.char)
				}
			}
		}
		r.words, spelled = append(r.words, w), append(spelled, glyphs[start:end])
	}
	for _, rule := range r.rules {
		r.markStruck(rule, spelled)
	}
	for i, glyphs := range spelled {
		var text styled
		for _, g := range glyphs {
			text.add(string(g.char), g.look)
		}
		r.words[i].text = cmp.Or(tidy(text.String()), "\uFFFD")
	}
	r.words = fillGaps(r.words)
	return len(glyphs) - unknown, unknown
}

func isRightToLeft(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana)
	})
}

func (r *pageReader) inOwnFont(index int, char rune) rune {
	font := try(r, r.FPDFText_GetFontInfo, requests.FPDFText_GetFontInfo{TextPage: r.text, Index: index}).FontName
	char, _ = utf8.DecodeRuneInString(inFont(string(char), font))
	return char
}

// accents gives the combining form of each accent that TeX and old printers draw as a character of its own.
var accents = map[rune]rune{
	'`': '\u0300', '´': '\u0301', 'ˆ': '\u0302', '˜': '\u0303', '¯': '\u0304', '˘': '\u0306', '˙': '\u0307', '¨': '\u0308', '˚': '\u030a', '˝': '\u030b',
	'ˇ': '\u030c', '¸': '\u0327', '˛': '\u0328',
}

// placeAccents joins each such accent to the letter that it is drawn over.
func (r *pageReader) placeAccents(glyphs []glyph) []glyph {
	const placed = -1
	for i := range glyphs {
		mark, ok := accents[glyphs[i].char]
		for _, j := range []int{i + 1, i - 1, i + 2, i - 2, i - 3} {
			if !ok || j < 0 || j >= len(glyphs) {
				continue
			}
			accent, letter := r.boxOf(&glyphs[i]), r.boxOf(&glyphs[j])
			joined := []rune(norm.NFC.String(strings.ReplaceAll(string(glyphs[j].char), "ı", "i") + string(mark)))
			if middle := (accent.left + accent.right) / 2; len(joined) == 1 && accent.sharesLine(letter) && middle > letter.left && middle < letter.right {
				glyphs[j].char, glyphs[i].char, ok = joined[0], placed, false
			}
		}
	}
	for i := 1; i+1 < len(glyphs); i++ { // PDFium took the steps around an accent for spaces
		if glyphs[i].char == placed {
			before, after := r.boxOf(&glyphs[i-1]), r.boxOf(&glyphs[i+1])
			glyphs[i+1].spaced = !before.sharesLine(after) || before.gapTo(after) > 0.12*after.height()
		}
	}
	return slices.DeleteFunc(glyphs, func(g glyph) bool { return g.char == placed })
}

func (r *pageReader) baseline(g glyph) float64 {
	origin := try(r, r.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: r.text, Index: g.index})
	return r.upright.box(box{origin.X, origin.Y, origin.X, origin.Y}).bottom
}

// markShifted finds the digits and letters that stand above or below the line, as in 10⁶ and H₂O, and the sign before them.
func (r *pageReader) markShifted(glyphs []glyph) {
	isSign := func(g glyph) bool { return strings.ContainsRune("-−–+", g.char) }
	// Asking for every letter's place would be slow, and none can be shifted in a word that is one stroke with the glyph before it.
	mixed := false
	for i, base := 1, 0; i < len(glyphs); i++ {
		g := &glyphs[i]
		if i == 1 || g.spaced {
			mixed = !r.inOneStroke(glyphs[i-1 : wordEnd(glyphs, i)])
		}
		if last := glyphs[i-1].look; !last.raised && !last.lowered {
			base = i - 1
		} else if own, before := r.boxOf(g), r.boxOf(&glyphs[i-1]); math.Abs(own.left-before.right) < 0.12*own.height() {
			g.spaced = false // PDFium took the step back for a new line
		}
		signs := isSign(*g) && i+1 < len(glyphs) && unicode.IsDigit(glyphs[i+1].char)
		if !mixed || !signs && !unicode.In(g.char, unicode.Digit, unicode.Letter) {
			continue
		}
		if math.Abs(r.boxOf(g).left-r.boxOf(&glyphs[i-1]).right) < 0.2*r.boxOf(&glyphs[base]).height() {
			g.look.raised, g.look.lowered = r.shiftOf(g, &glyphs[base])
			g.spaced = g.spaced && !g.look.raised && !g.look.lowered
		}
	}
}

// shiftOf says how a glyph stands to the last one that is on the line.
func (r *pageReader) shiftOf(g, base *glyph) (raised, lowered bool) {
	own, on := r.boxOf(g), r.boxOf(base)
	switch smaller := own.height() < 0.95*on.height(); {
	case own.bottom >= on.top || own.top <= on.bottom:
	case own.bottom > on.bottom+0.15*on.height() && (smaller || unicode.IsDigit(base.char) && own.height() < 1.05*on.height()):
		raised = r.baseline(*g) > r.baseline(*base)+0.2*own.height()
	case smaller && own.height() > 0.4*on.height(): // not the first line beside a large initial
		lowered = r.baseline(*g) < r.baseline(*base)-0.05*own.height()
	}
	return raised, lowered
}

// markStruck finds the characters that a rule goes through, if it starts and ends with them.
func (r *pageReader) markStruck(rule box, spelled [][]glyph) {
	var crossed []*glyph
	var all box
	for i, w := range r.words {
		if rule.height() > 3 || w.turned || rule.middle() < w.bottom+0.25*w.height() || rule.middle() > w.top || rule.gapTo(w.box) >= 0 {
			continue
		}
		base := r.baseline(spelled[i][0])
		if up := (rule.middle() - base) / (w.top - base); up < 0.15 || up > 0.6 {
			continue
		}
		for j := range spelled[i] {
			if g := r.boxOf(&spelled[i][j]); rule.left < g.left+0.3*g.width() && rule.right > g.right-0.3*g.width() {
				if crossed = append(crossed, &spelled[i][j]); len(crossed) == 1 {
					all = g
				}
				all = all.union(g)
			}
		}
	}
	for _, g := range crossed {
		g.look.struck = g.look.struck || rule.width() < all.width()+all.height()
	}
}
