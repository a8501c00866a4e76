package document

import (
	"math"
	"slices"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// A joint says how a word follows the one before it.
type joint uint8

const (
	sameStroke joint = iota
	newStroke
	// overflowed starts a cell into which the text before it has run.
	overflowed
)

// inOneStroke reports whether glyphs are drawn together, and so in one font and size.
func (r *pageReader) inOneStroke(glyphs []glyph) bool {
	from, to := glyphs[0].index, glyphs[len(glyphs)-1].index
	return try(r, r.FPDFText_CountRects, requests.FPDFText_CountRects{TextPage: r.text, StartIndex: from, Count: to - from + 1}).Count <= 1
}

// markJoints also parts a word that is the end of one cell's text and the start of the next cell's.
func (r *pageReader) markJoints(glyphs []glyph) {
	inOneStroke := func(first, last int) bool { return r.inOneStroke(glyphs[first : last+1]) }
	for start, end := 0, 0; start < len(glyphs); start = end {
		end = wordEnd(glyphs, start)
		if inOneStroke(max(start-1, 0), end-1) {
			continue
		}
		last := end - 1
		if glyphs[start].joint = newStroke; inOneStroke(start, last) {
			last = start
		}
		for i := max(start, 2); i <= last; i++ {
			if r.overflowsAt(glyphs[i-2:i+1]) && !inOneStroke(i-1, i) {
				glyphs[i].spaced, glyphs[i].joint = true, overflowed
			} else if r.standsUnder(&glyphs[i], &glyphs[i-1]) {
				glyphs[i].spaced = true
			}
		}
	}
}

// standsUnder reports whether an upright digit is on a line below another. PDFium may take the two for vertical writing.
func (r *pageReader) standsUnder(g, above *glyph) bool {
	return unicode.IsDigit(g.char) && unicode.IsDigit(above.char) && r.boxOf(g).top <= r.boxOf(above).middle() && !g.look.lowered && !r.isTurned(*g)
}

// overflowsAt reports whether the first two of three glyphs end a text that is cut off, or that the third is drawn over.
func (r *pageReader) overflowsAt(three []glyph) bool {
	end, next := r.boxOf(&three[1]), r.boxOf(&three[2])
	if !end.sharesLine(next) || isRightToLeft(string(three[1].char)+string(three[2].char)) {
		return false
	} else if slices.ContainsFunc(r.clipped, func(b box) bool {
		return b.contains(end) && b.left < end.left-end.height() && b.right < end.right+end.height()/2
	}) {
		return true
	}
	// An accent or a stroke through a letter takes a letter's room back, but no more than kerning comes before a number.
	least := 1.1
	if unicode.IsDigit(three[2].char) && unicode.In(three[1].char, unicode.Letter, unicode.Digit) {
		least = 0.2
	}
	return end.right-next.left > least*end.height() && math.Abs(end.bottom-next.bottom) < 0.15*end.height() && r.boxOf(&three[0]).left <= end.left // mirrored text runs backwards
}

// maxCorners is the most points of a clipping path that may be a cell's edges.
const maxCorners = 5

// cutOff reports whether a text's end is hidden by its clipping path, as at the edge of a spreadsheet's cell.
func (r *pageReader) cutOff(text references.FPDF_PAGEOBJECT, placed matrix, bounds func() box) bool {
	clip := try(r, r.FPDFPageObj_GetClipPath, requests.FPDFPageObj_GetClipPath{PageObject: text}).ClipPath
	path := try(r, r.FPDFClipPath_CountPaths, requests.FPDFClipPath_CountPaths{ClipPath: clip}).Count - 1 // the innermost
	if path < 0 {
		return false
	}
	corners, edge := try(r, r.FPDFClipPath_CountPathSegments, requests.FPDFClipPath_CountPathSegments{ClipPath: clip, PathIndex: path}).Count, math.Inf(-1)
	if corners < 1 || corners > maxCorners {
		return false
	}
	for i := range corners {
		segment := try(r, r.FPDFClipPath_GetPathSegment, requests.FPDFClipPath_GetPathSegment{ClipPath: clip, PathIndex: path, SegmentIndex: i}).PathSegment
		at := try(r, r.FPDFPathSegment_GetPoint, requests.FPDFPathSegment_GetPoint{PathSegment: segment})
		edge = max(edge, placed.box(box{float64(at.X), float64(at.Y), float64(at.X), float64(at.Y)}).right)
	}
	b := bounds()
	return b.left < edge && edge < b.right-0.5
}
