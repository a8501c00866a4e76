package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"bridle/internal/value"
)

const (
	pdfPatience = 2 * time.Minute
	// pdfMemory is 512 MB, in WebAssembly's pages.
	pdfMemory = 8192
)

// pdfReaders runs PDFium as WebAssembly with no files and bounded memory, so a bad PDF can harm only its
// own reading. Compiling it takes seconds, and so waits for the first PDF.
var pdfReaders = sync.OnceValues(func() (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		MaxTotal: 2, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(pdfMemory).WithCloseOnContextDone(true),
	})
})

var errScanned = errors.New("it has pictures and no text, as a scan does: run it through OCR first")

func readPDF(ctx context.Context, file []byte) (Document, error) {
	pool, err := pdfReaders()
	if err != nil {
		return Document{}, fmt.Errorf("the PDF reader cannot start: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("the PDF reader cannot start: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, pdfPatience)
	defer cancel()
	spare := context.AfterFunc(ctx, func() { _ = instance.Kill() })
	d, err := readPages(instance, file)
	if !spare() {
		return Document{}, fmt.Errorf("it could not be read within %.0f minutes", pdfPatience.Minutes())
	}
	_ = instance.Close() // the text is already out
	return d, err
}

func readPages(instance pdfium.Pdfium, file []byte) (d Document, err error) {
	damaged := errors.New("it is damaged, or is not a PDF")
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return d, errors.New("it is encrypted: save a copy without a password")
	} else if err != nil {
		return d, damaged
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return d, damaged
	}
	var scanned []string
	size := 0
	for i := range count.PageCount {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}
		read, err := instance.GetPageText(&requests.GetPageText{Page: page})
		if err != nil {
			return d, fmt.Errorf("its page %d is damaged", i+1)
		} else if size += len(read.Text); size > MaxText {
			return d, errTooMuchText
		}
		if strings.TrimSpace(read.Text) != "" {
			d.Passages = append(d.Passages, Passage{fmt.Sprint("Page ", i+1), read.Text})
		} else if objects, err := instance.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page}); err == nil && objects.Count > 0 {
			scanned = append(scanned, fmt.Sprint(i+1))
		}
	}
	if len(scanned) > 0 && len(d.Passages) == 0 {
		return d, errScanned
	} else if len(scanned) > 0 {
		d.Warning = "These pages have pictures and no text, so they cannot be searched: " + value.Cut(strings.Join(scanned, ", "), 200) + "."
	}
	return d, nil
}
