package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"bridle/internal/content"
	"bridle/internal/offheap"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
)

const (
	pdfPatience = 2 * time.Minute
	maxPages    = 5_000
	// stampSize is the most text that is taken for a stamp, a footer or a page number on a scan.
	stampSize = 400
)

// pdfReaders runs PDFium as WebAssembly with no files and bounded memory, so a bad PDF can harm only its
// own reading. Compiling it takes seconds, and so waits for the first PDF.
var pdfReaders = sync.OnceValues(func() (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(context.Background(), &nextMemory),
		MaxTotal: cap(turns), FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(pdfMemory >> 16).WithCloseOnContextDone(true),
	})
})

// A pdfFile is open in an instance of PDFium of its own.
type pdfFile struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
}

var nextMemory handOver

func startPDFium(memory *offheap.Memory) (pdfium.Pdfium, error) {
	pool, err := pdfReaders()
	if err != nil {
		return nil, err
	}
	nextMemory.Lock()
	defer nextMemory.Unlock()
	nextMemory.memory = memory
	return pool.GetInstance(pdfPatience)
}

func withPDF[T any](ctx context.Context, file []byte, work func(pdfFile) (T, error)) (result T, err error) {
	memory, err := offheap.Reserve(pdfMemory)
	if err != nil {
		return result, fmt.Errorf("the PDF reader cannot start: %w", err)
	}
	defer memory.Release()
	instance, err := startPDFium(memory)
	if err != nil {
		return result, fmt.Errorf("the PDF reader cannot start: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, pdfPatience)
	defer cancel()
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		_ = instance.Kill()
		close(killed)
	})
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		err = errEncrypted
	} else if err != nil {
		err = errDamaged
	} else {
		result, err = work(pdfFile{instance, opened.Document})
	}
	if !spare() {
		<-killed // before its memory goes
		return *new(T), errTooSlow
	}
	_ = instance.Close() // the result is already out
	return result, err
}

func readPDF(ctx context.Context, file []byte, most int) (Document, error) {
	return withPDF(ctx, file, func(f pdfFile) (Document, error) { return f.read(most) })
}

func (f pdfFile) read(most int) (Document, error) {
	count, err := f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.document})
	if err != nil {
		return Document{}, errDamaged
	} else if count.PageCount > maxPages {
		return Document{}, errors.New("it has more than 5,000 pages: split it into several documents")
	}
	l := layout{draft: new(draft)}
	var scanned, gappy, boxed, unsure, stacked, charted, rightToLeft []int
	for n := 1; n <= count.PageCount && l.err == nil; n++ {
		if l.whole.Len() > most {
			return Document{}, errTooMuchText
		}
		page, err := f.readPage(n-1, l.draft)
		if err != nil {
			return Document{}, cmp.Or(l.err, fmt.Errorf("its page %d is damaged, or takes more than 256 MB to read", n))
		}
		if page.gappy {
			gappy = append(gappy, n)
		}
		if page.boxed {
			boxed = append(boxed, n)
		}
		if page.scanned {
			l.Scans, scanned, l.pictures = append(l.Scans, Scan{n, l.lines + 1}), append(scanned, n), true
		}
		if text := l.page(page.words, page.rules); text != "" || page.scanned {
			l.part(fmt.Sprint("Page ", n))
			l.add(text)
		}
		if l.stacked {
			stacked = append(stacked, n)
		} else if l.unsure {
			unsure = append(unsure, n)
		}
		if l.charted {
			charted = append(charted, n)
		}
		if slices.ContainsFunc(page.words, func(w word) bool { return isRightToLeft(w.text) }) {
			rightToLeft = append(rightToLeft, n)
		}
	}
	warnOf(l.draft, "These pages are mostly pictures, as a scan is, and what those show is not in the text", scanned)
	warnOf(l.draft, "These pages may lack some characters, since the file does not embed their font", gappy)
	warnOf(l.draft, "These pages have a table without lines, in which an empty cell may be merged with one next to it", unsure)
	warnOf(l.draft, "These pages have a table with several lines of numbers in one cell, whose rows may be read wrongly", stacked)
	warnOf(l.draft, "These pages have numbers that stand apart from any words, as in a chart, so the text may not show what each belongs to", charted)
	warnOf(l.draft, "These pages have small drawn boxes before words, and the text does not show their ticks or colours", boxed)
	warnOf(l.draft, "These pages have right-to-left text, whose words or letters may be out of order", rightToLeft)
	if attached, err := f.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: f.document}); err == nil && attached.AttachmentCount > 0 {
		l.warn(hasEmbedded)
	}
	return l.finish()
}

// DrawScans returns pages of a PDF as images, each named after the file.
func DrawScans(ctx context.Context, name string, file []byte, scans []Scan) ([]content.Image, error) {
	if len(scans) == 0 {
		return nil, nil
	}
	return inTurn(ctx, turns, func() ([]content.Image, error) {
		return withPDF(ctx, file, func(f pdfFile) (images []content.Image, _ error) {
			for _, scan := range scans {
				drawn, err := f.draw(scan.Page)
				if drawn.Name = fmt.Sprintf("page %d of %s", scan.Page, name); err != nil {
					drawn.Problem = "it cannot be drawn"
				}
				images = append(images, drawn)
			}
			return images, nil
		})
	})
}

func (f pdfFile) draw(page int) (content.Image, error) {
	drawn, err := f.RenderPageInPixels(&requests.RenderPageInPixels{
		Page:  requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: page - 1}},
		Width: imageEdge, Height: imageEdge, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
	})
	if err != nil {
		return content.Image{}, err
	}
	defer drawn.Cleanup()
	return encodeImage(scaled(drawn.Result.RenderedImage, imageEdge), true)
}
