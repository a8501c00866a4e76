package document

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	textencoding "golang.org/x/text/encoding"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"bridle/internal/value"
)

// A Window picks lines of a text.
type Window struct {
	// First counts from 1. Lines is how many, or 0 for all that fit in Bytes.
	First, Lines, Bytes int
}

// A Page is what a Window shows.
type Page struct {
	Text string
	// Next is the line to read on from, when more was asked for than fits. Cut is true if that leaves out the end of a line.
	Next int
	Cut  bool
}

// ErrBinary is for a file that is no kind of text.
var ErrBinary = errors.New("it is not text")

// ReadLines is the one way in which bytes become text: they are UTF-8, unless a byte order mark says UTF-16.
func ReadLines(file io.Reader, w Window) (page Page, err error) {
	reader := bufio.NewReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)))
	if start, _ := reader.Peek(reader.Size()); bytes.IndexByte(start, 0) >= 0 { // a shorter file is no error
		return page, ErrBinary
	}
	var text []byte
	first, whole := max(w.First, 1), 0
	for n := 1; page.Next == 0 && !errors.Is(err, io.EOF) && (w.Lines <= 0 || n-first < w.Lines); {
		var piece []byte
		if piece, err = reader.ReadSlice('\n'); err != nil && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.EOF) {
			return page, err
		} else if n >= first {
			text = append(text, piece...)
		}
		switch {
		case len(text) > w.Bytes && n == first:
			text, page.Next, page.Cut = []byte(value.Cut(string(text), w.Bytes)), n+1, true
		case len(text) > w.Bytes:
			text, page.Next = text[:whole], n
		case err == nil:
			n, whole = n+1, len(text)
		}
	}
	if bytes.Contains(text, []byte("\x1b$")) { // ISO 2022 passes for ASCII
		return Page{}, errors.New("it is in an ISO 2022 encoding: save it as UTF-8")
	} else if _, valid, err := transform.Bytes(textencoding.UTF8Validator, text); err != nil {
		return Page{}, fmt.Errorf("its line %d is not UTF-8, as when Excel saves a plain CSV: save it as UTF-8 (in Excel, as CSV UTF-8)", first+bytes.Count(text[:valid], []byte("\n")))
	}
	page.Text = string(text)
	return page, nil
}

// Lines returns a page of the document's Text. One that starts inside a table starts with that table's header.
func (d Document) Lines(w Window) Page {
	page, _ := ReadLines(strings.NewReader(d.Text), w) // Text is valid
	if lines := strings.Split(d.Text, "\n"); w.First > 1 && w.First <= len(lines) {
		for _, t := range gridsIn(lines) {
			if t.start+2 < w.First && w.First <= t.end {
				page.Text = lines[t.start] + "\n" + lines[t.start+1] + "\n" + page.Text
			}
		}
	}
	return page
}

// LinesWithScans is Lines with the scans on that page, which ends early rather than have more than so many.
func (d Document) LinesWithScans(w Window, most int) (Page, []Scan) {
	page, first := d.Lines(w), max(w.First, 1)
	scans := slices.DeleteFunc(slices.Clone(d.Scans), func(s Scan) bool {
		return s.Line < first || w.Lines > 0 && s.Line-first >= w.Lines || page.Next > 0 && s.Line >= page.Next
	})
	if len(scans) <= most {
		return page, scans
	}
	w.Lines = scans[most].Line - first
	page = d.Lines(w)
	page.Next = scans[most].Line
	return page, scans[:most]
}

// tidy drops control characters and the spaces that end lines.
func tidy(text string) string {
	lines := strings.Split(value.Newlines(norm.NFC.String(text)), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(strings.Map(func(r rune) rune {
			switch {
			case r != '\t' && unicode.IsSpace(r):
				return ' '
			case r != '\t' && unicode.IsControl(r), r == '\u00ad', r == '\ufeff', r == '\ufffe':
				return -1
			}
			return r
		}, line), " \t")
	}
	return strings.Join(lines, "\n")
}

// maxLine is the most bytes in a title, a heading or a column's name.
const maxLine = 200

func oneLine(text string) string {
	return value.Cut(strings.Join(strings.Fields(tidy(text)), " "), maxLine)
}
