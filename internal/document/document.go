// Package document reads what an untrusted file says, within limits on time and memory, or says why it cannot.
package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// The limits on one document, in bytes.
const (
	MaxFile = 20_000_000
	MaxText = 2_000_000
)

const (
	// maxDepth bounds the nesting of quotes, lists and tables, and of an Office file's elements.
	maxDepth = 100
	// maxCells bounds all of a document's tables together, with their empty and merged cells.
	maxCells = 4_000_000
)

// ErrTooLarge is for a file over MaxFile.
var ErrTooLarge = fmt.Errorf("it is over the limit of %d MB", MaxFile/1_000_000)

var (
	errTooMuchText  = fmt.Errorf("it has more than %d MB of text: split it into several documents", MaxText/1_000_000)
	errTooDeep      = fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	errDamaged      = errors.New("it is damaged, or is not the kind of file that its name says")
	errEncrypted    = errors.New("it is encrypted: save a copy without a password")
	errTooSlow      = errors.New("it takes too long to read")
	errTooManyCells = errors.New("its tables span more than 4,000,000 cells")
)

// A Document is what a file says.
type Document struct {
	Title string
	// Version, Effective and Until come from Markdown's front matter, as they are written there.
	Version, Effective, Until string
	// Text is all of it, with headings and tables as Markdown writes them.
	Text string
	// Warning names the parts of the file that were not read, or may have been misread.
	Warning string
	// Scans are the pages of a PDF that have to be looked at as pictures.
	Scans []Scan

	sections []Passage
	// pictures is true when the file has some, which are not read.
	pictures bool
}

// A Scan is a page, with the line of Text that it starts at. Both count from 1.
type Scan struct{ Page, Line int }

type format struct {
	// read may give up once it has more than so many bytes of text.
	read func(ctx context.Context, file []byte, most int) (Document, error)
	// packed is true when the file is not itself text.
	packed bool
}

var formats = map[string]format{
	".md": textual(readMarkdown), ".markdown": textual(readMarkdown), ".txt": textual(readText),
	".csv": textual(readCSV), ".tsv": textual(readCSV), ".html": {read: readHTML}, ".htm": {read: readHTML},
	".pdf": {readPDF, true}, ".docx": office(readWord, "/word/document.xml"), ".xlsx": office(readWorkbook, "/xl/workbook.xml"),
	".pptx": office(readSlides, "/ppt/presentation.xml"),
}

func formatOf(name string) format { return formats[strings.ToLower(path.Ext(name))] }

// Extensions lists the endings of the files that can be read.
func Extensions() []string { return slices.Sorted(maps.Keys(formats)) }

// Supports reports whether Read takes a file of this name.
func Supports(name string) bool { return formatOf(name).read != nil }

// Packed reports whether a file of this name has text that only Read can get at.
func Packed(name string) bool { return formatOf(name).packed }

// IsHTML reports whether a file of this name is a web page, which is text but may say more briefly through Read.
func IsHTML(name string) bool {
	return slices.Contains([]string{".html", ".htm"}, strings.ToLower(path.Ext(name)))
}

// turns lets few files be opened at once, since a small one can take hundreds of megabytes.
var turns = make(chan struct{}, 2)

func inTurn[T any](ctx context.Context, turns chan struct{}, work func() (T, error)) (none T, err error) {
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
		return work()
	case <-ctx.Done():
		return none, errors.New("other files were being read for too long: try again")
	}
}

// Read reads a file in the format that its name says. An error is a cause that a person can act on.
func Read(ctx context.Context, name string, file []byte) (Document, error) {
	return readUpTo(ctx, name, file, MaxText)
}

// ErrLong is for a file with more text than ReadShort was asked for.
var ErrLong = errors.New("it is too long")

// ReadShort is for showing a whole file. One that is itself text is given as it is written, if that fits.
func ReadShort(ctx context.Context, name string, file []byte, most int) (d Document, err error) {
	if !Packed(name) {
		page, err := ReadLines(bytes.NewReader(file), Window{Bytes: most})
		switch {
		case err == nil && page.Next == 0:
			return Document{Text: page.Text}, nil
		case !IsHTML(name):
			return d, cmp.Or(err, ErrLong)
		}
	}
	if d, err = readUpTo(ctx, name, file, most); errors.Is(err, errTooMuchText) || len(d.Text) > most {
		return Document{}, ErrLong
	}
	return d, err
}

func readUpTo(ctx context.Context, name string, file []byte, most int) (Document, error) {
	switch {
	case !Supports(name):
		return Document{}, fmt.Errorf("its name must end in one of %s", strings.Join(Extensions(), " "))
	case len(file) == 0:
		return Document{}, errors.New("it is empty")
	case len(file) > MaxFile:
		return Document{}, ErrTooLarge
	}
	d, err := inTurn(ctx, turns, func() (Document, error) { return formatOf(name).read(ctx, file, most) })
	d.Title = cmp.Or(oneLine(d.Title), oneLine(strings.TrimSuffix(path.Base(name), path.Ext(name))))
	return d, err
}

func textual(read func(text string) (Document, error)) format {
	return format{read: func(_ context.Context, file []byte, _ int) (Document, error) {
		page, err := ReadLines(bytes.NewReader(file), Window{Bytes: MaxText})
		if errors.Is(err, ErrBinary) {
			return Document{}, fmt.Errorf("%w, or is UTF-16 with no byte order mark: if it is text, save it as UTF-8", err)
		} else if err != nil {
			return Document{}, err
		} else if page.Next != 0 {
			return Document{}, errTooMuchText
		}
		return read(tidy(page.Text))
	}}
}

func readText(text string) (Document, error) {
	var d draft
	d.add(text)
	return d.finish()
}
