package document

import (
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// The most that is looked at on one page. A map or a drawing has far more, and none of it bears on the text.
const (
	maxObjects     = 20_000
	maxRules       = 2_000
	maxAnnotations = 2_000
	maxImages      = 100
)

// pointsPerArea is a square inch in PDF's units.
const pointsPerArea = 72 * 72

// A pdfPage is what a page shows, turned so that its text is upright.
type pdfPage struct {
	words []word
	// rules are the thin lines, which strike text out or part a table's columns.
	rules   []box
	scanned bool
	// gappy is true when some characters may be missing.
	gappy bool
	// boxed is true when it has boxes to tick, or a key to colours, drawn as shapes.
	boxed bool
	// images are where the pictures stand that are larger than a logo.
	images []box
}

// A pageReader asks PDFium about one page. It keeps the first error, and answers with zeros after it.
type pageReader struct {
	pdfFile
	pdfPage
	err  error
	page requests.Page
	text references.FPDF_TEXTPAGE
	// upright undoes the quarter turns of the text.
	upright matrix
	turns   int
	// symbols are where text is set in a symbol font.
	symbols []box
	// squares are the shapes that have the size of a box to tick.
	squares []box
	// clipped are the texts whose ends are cut off.
	clipped []box
	// pictured is the area that pictures cover, and objects counts what has been looked at.
	pictured float64
	objects  int
}

// ask makes one call to PDFium.
func ask[Request, Response any](r *pageReader, call func(*Request) (*Response, error), request Request) *Response {
	if r.err == nil {
		var response *Response
		if response, r.err = call(&request); r.err == nil {
			return response
		}
	}
	return new(Response)
}

// try is ask for a question that some objects have no answer to.
func try[Request, Response any](r *pageReader, call func(*Request) (*Response, error), request Request) *Response {
	before := r.err
	response := ask(r, call, request)
	r.err = before
	return response
}

func (f pdfFile) readPage(index int, d *draft) (pdfPage, error) {
	r := &pageReader{pdfFile: f}
	load := func() {
		r.page.ByReference = &ask(r, r.FPDF_LoadPage, requests.FPDF_LoadPage{Document: f.document, Index: index}).Page
	}
	load()
	typed, struck, drawn := r.annotations(d)
	if drawn { // what was typed into a form becomes part of the page
		try(r, r.FPDFPage_Flatten, requests.FPDFPage_Flatten{Page: r.page})
		ask(r, r.FPDF_ClosePage, requests.FPDF_ClosePage{Page: *r.page.ByReference})
		load()
	}
	r.text = ask(r, r.FPDFText_LoadPage, requests.FPDFText_LoadPage{Page: r.page}).TextPage
	count := ask(r, r.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: r.text}).Count
	if !d.hold(count) {
		return pdfPage{}, d.err
	}
	r.orient(count)
	objects := ask(r, r.FPDFPage_CountObjects, requests.FPDFPage_CountObjects{Page: r.page}).Count
	for i := 0; i < objects && r.objects < maxObjects; i++ {
		r.object(try(r, r.FPDFPage_GetObject, requests.FPDFPage_GetObject{Page: r.page, Index: i}).PageObject, r.upright)
	}
	for _, b := range struck {
		r.rules = append(r.rules, r.upright.box(b))
	}
	known, unknown := r.readWords(count)
	for _, w := range typed {
		w.box = r.upright.box(w.box)
		// Some programs leave it to the viewer to draw a field's value.
		if !slices.ContainsFunc(r.words, func(o word) bool {
			return o.gapTo(w.box) < 0 && o.sharesLine(w.box) && strings.Contains(w.text, o.text)
		}) {
			r.words = append(r.words, w)
		}
	}
	r.boxed = slices.ContainsFunc(r.squares, r.hasLabel)
	size := ask(r, r.FPDF_GetPageSizeByIndex, requests.FPDF_GetPageSizeByIndex{Document: f.document, Index: index})
	r.scanned = known == 0 && objects > 0 || known < stampSize && r.pictured > 0.4*size.Width*size.Height || unknown > known/2
	if !r.scanned {
		r.scanned = r.markImages() > 0.5*size.Width*size.Height
	}
	ask(r, r.FPDFText_ClosePage, requests.FPDFText_ClosePage{TextPage: r.text})
	ask(r, r.FPDF_ClosePage, requests.FPDF_ClosePage{Page: *r.page.ByReference})
	return r.pdfPage, r.err
}

// hasLabel reports whether a word starts just after a box that holds no text.
func (r *pageReader) hasLabel(b box) bool {
	return slices.ContainsFunc(r.words, func(w word) bool { return w.sharesLine(b) && w.left > b.right && w.left < b.right+b.width() }) &&
		!slices.ContainsFunc(r.words, func(w word) bool { return w.sharesLine(b) && w.gapTo(b) < 0 })
}

// markImages puts a mark among the words for each image, and returns their area. One with much text over it is a
// background, or a scan that has been read already.
func (r *pageReader) markImages() (area float64) {
	for _, image := range r.images {
		over := 0
		for _, w := range r.words {
			if image.contains(w.box) {
				over += len(w.text)
			}
		}
		if over >= stampSize {
			continue
		}
		i := slices.IndexFunc(r.words, func(w word) bool { return w.middle() < image.top && w.gapTo(image) < 0 })
		for i > 0 && r.words[i-1].sharesLine(r.words[i].box) && r.words[i-1].gapTo(r.words[i].box) < 2*r.words[i].height() {
			i--
		}
		if i < 0 {
			i = len(r.words)
		}
		// As a turned word it is kept out of tables.
		mark := word{box: box{image.left, image.top, image.left, image.top}, text: aPicture, turned: true}
		r.words, area = slices.Insert(r.words, i, mark), area+image.area()
	}
	return area
}

// annotations returns what was typed into fields and notes, and the lines of strike-outs. drawn is true if there are any fields or notes.
func (r *pageReader) annotations(d *draft) (typed []word, struck []box, drawn bool) {
	for i := range min(ask(r, r.FPDFPage_GetAnnotCount, requests.FPDFPage_GetAnnotCount{Page: r.page}).Count, maxAnnotations) {
		a := try(r, r.FPDFPage_GetAnnot, requests.FPDFPage_GetAnnot{Page: r.page, Index: i}).Annotation
		switch kind := try(r, r.FPDFAnnot_GetSubtype, requests.FPDFAnnot_GetSubtype{Annotation: a}).Subtype; kind {
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET, enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
			drawn = true
			if try(r, r.FPDFAnnot_HasKey, requests.FPDFAnnot_HasKey{Annotation: a, Key: "AS"}).HasKey { // a box to tick
				break
			}
			key := map[bool]string{true: "V", false: "Contents"}[kind == enums.FPDF_ANNOT_SUBTYPE_WIDGET]
			if text := try(r, r.FPDFAnnot_GetStringValue, requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key}).Value; text != "" && d.hold(len(text)) {
				typed = append(typed, word{box: boxOf(try(r, r.FPDFAnnot_GetRect, requests.FPDFAnnot_GetRect{Annotation: a}).Rect), text: text})
			}
		case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
			for n := range min(try(r, r.FPDFAnnot_CountAttachmentPoints, requests.FPDFAnnot_CountAttachmentPoints{Annotation: a}).Count, uint64(max(maxRules-len(struck), 0))) {
				q := try(r, r.FPDFAnnot_GetAttachmentPoints, requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: n}).QuadPoints
				middle := float64(q.Y1+q.Y2+q.Y3+q.Y4) / 4
				struck = append(struck, box{float64(min(q.X1, q.X2, q.X3, q.X4)), middle, float64(max(q.X1, q.X2, q.X3, q.X4)), middle})
			}
		case enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT:
			d.warn(hasEmbedded)
		case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP:
		default:
			if try(r, r.FPDFAnnot_GetStringValue, requests.FPDFAnnot_GetStringValue{Annotation: a, Key: "Contents"}).Value != "" {
				d.warn(hasComments)
			}
		}
		try(r, r.FPDFPage_CloseAnnot, requests.FPDFPage_CloseAnnot{Annotation: a})
	}
	return typed, struck, drawn
}

func boxOf(r structs.FPDF_FS_RECTF) box {
	return box{float64(min(r.Left, r.Right)), float64(min(r.Bottom, r.Top)), float64(max(r.Left, r.Right)), float64(max(r.Bottom, r.Top))}
}

// orient finds the quarter turns that most of the text needs, as on a landscape page.
func (r *pageReader) orient(count int) {
	var votes [4]int
	for i := 0; i < count; i += count/32 + 1 {
		if turns, _ := r.turnsOf(i); ask(r, r.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: r.text, Index: i}).Unicode > ' ' {
			votes[turns]++
		}
	}
	r.turns = slices.Index(votes[:], slices.Max(votes[:]))
	sin, cos := math.Sincos(float64(r.turns) * math.Pi / 2)
	r.upright = matrix{cos, sin, -sin, cos, 0, 0}
}

// turnsOf gives a character's nearest quarter turn. It is diagonal, as in a watermark, if it leans further from that than italics do.
func (r *pageReader) turnsOf(index int) (turns int, diagonal bool) {
	quarters := float64(try(r, r.FPDFText_GetCharAngle, requests.FPDFText_GetCharAngle{TextPage: r.text, Index: index}).CharAngle) / (math.Pi / 2)
	return int(math.Round(quarters)) & 3, math.Abs(quarters-math.Round(quarters)) > 25.0/90
}

// isTurned reports whether a glyph runs another way than the page's text.
func (r *pageReader) isTurned(g glyph) bool {
	turns, diagonal := r.turnsOf(g.index)
	return diagonal || turns != r.turns
}

// object notes a picture, a rule or symbols, or those inside a group.
func (r *pageReader) object(object references.FPDF_PAGEOBJECT, placed matrix) {
	r.objects++
	bounds := func() box {
		b := try(r, r.FPDFPageObj_GetBounds, requests.FPDFPageObj_GetBounds{PageObject: object})
		return placed.box(box{float64(b.Left), float64(b.Bottom), float64(b.Right), float64(b.Top)})
	}
	switch try(r, r.FPDFPageObj_GetType, requests.FPDFPageObj_GetType{PageObject: object}).Type {
	case enums.FPDF_PAGEOBJ_TEXT:
		font := try(r, r.FPDFTextObj_GetFont, requests.FPDFTextObj_GetFont{PageObject: object}).Font
		if signsOf(try(r, r.FPDFFont_GetBaseFontName, requests.FPDFFont_GetBaseFontName{Font: font}).BaseFontName) != nil && len(r.symbols) < maxRules {
			r.symbols = append(r.symbols, bounds())
		}
		if len(r.clipped) < maxRules && r.cutOff(object, placed, bounds) {
			r.clipped = append(r.clipped, bounds())
		}
		// PDFium has no Chinese, Japanese or Korean font of its own, and passes over a lone character that it cannot measure.
		r.gappy = r.gappy || !try(r, r.FPDFFont_GetIsEmbedded, requests.FPDFFont_GetIsEmbedded{Font: font}).IsEmbedded &&
			try(r, r.FPDFFont_GetGlyphWidth, requests.FPDFFont_GetGlyphWidth{Font: font, Glyph: '中', FontSize: 1}).GlyphWidth > 0.9 && bounds().width() < 0.01
	case enums.FPDF_PAGEOBJ_IMAGE:
		b := bounds()
		if r.pictured += b.area(); b.area() >= largeArea*pointsPerArea && len(r.images) < maxImages {
			r.images = append(r.images, b)
		}
	case enums.FPDF_PAGEOBJ_PATH:
		if len(r.rules) < maxRules {
			r.shape(bounds())
		}
	case enums.FPDF_PAGEOBJ_FORM:
		m := try(r, r.FPDFPageObj_GetMatrix, requests.FPDFPageObj_GetMatrix{PageObject: object}).Matrix
		placed = matrix{float64(m.A), float64(m.B), float64(m.C), float64(m.D), float64(m.E), float64(m.F)}.then(placed)
		count := try(r, r.FPDFFormObj_CountObjects, requests.FPDFFormObj_CountObjects{PageObject: object}).Count
		for i := uint64(0); count > 0 && r.objects < maxObjects; i, count = i+1, count-1 {
			r.object(try(r, r.FPDFFormObj_GetObject, requests.FPDFFormObj_GetObject{PageObject: object, Index: i}).PageObject, placed)
		}
	default:
	}
}

// shape notes a drawn shape that is a rule, or has the size of a box to tick.
func (r *pageReader) shape(b box) {
	if min(b.width(), b.height()) < 3 && max(b.width(), b.height()) > 3 {
		r.rules = append(r.rules, b)
	} else if b.height() > 7 && b.height() < 16 && math.Abs(b.width()-b.height()) < 0.5 && len(r.squares) < maxRules {
		r.squares = append(r.squares, b)
	}
}
