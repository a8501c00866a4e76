// Package extract turns a file into passages of plain text, or says why it cannot.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"bridle/internal/value"
)

// The limits on one document, in bytes.
const (
	MaxFile = 20_000_000
	MaxText = 2_000_000
)

// ErrTooLarge is for a file over MaxFile.
var ErrTooLarge = fmt.Errorf("it is over the limit of %d MB", MaxFile/1_000_000)

var errTooMuchText = fmt.Errorf("it has more than %d MB of text: split it into several documents", MaxText/1_000_000)

// maxDepth bounds the nesting of quotes, lists and tables, and of a Word file's elements.
const maxDepth = 100

var errTooDeep = fmt.Errorf("it is nested more than %d levels deep", maxDepth)

// A Document is what a file says.
type Document struct {
	Title string
	// Version, Effective and Until come from Markdown's front matter, as they are written there.
	Version, Effective, Until string
	Passages                  []Passage
	// Warning names a part of the file that could not be read.
	Warning string
}

// A Passage is a run of text under one heading.
type Passage struct{ Heading, Text string }

// A reader returns whole sections as its passages. Read cuts them to size.
type reader func(ctx context.Context, file []byte) (Document, error)

var readers = map[string]reader{
	".md": textual(readMarkdown), ".markdown": textual(readMarkdown), ".txt": textual(readText),
	".csv": textual(readCSV), ".tsv": textual(readCSV),
	".html": readHTML, ".htm": readHTML, ".pdf": readPDF, ".docx": readDOCX,
}

// Extensions lists the endings of the files that can be read.
func Extensions() []string { return slices.Sorted(maps.Keys(readers)) }

// Supports reports whether a file of this name can be read.
func Supports(name string) bool { return readers[strings.ToLower(path.Ext(name))] != nil }

// Read reads a file in the format that its name says. An error is a cause that a person can act on.
func Read(ctx context.Context, name string, file []byte) (Document, error) {
	switch {
	case !Supports(name):
		return Document{}, fmt.Errorf("its name must end in one of %s", strings.Join(Extensions(), " "))
	case len(file) == 0:
		return Document{}, errors.New("it is empty")
	case len(file) > MaxFile:
		return Document{}, ErrTooLarge
	}
	d, err := readers[strings.ToLower(path.Ext(name))](ctx, file)
	if err != nil {
		return d, err
	}
	sections, size := d.Passages, 0
	d.Title, d.Passages = oneLine(d.Title), nil
	for _, section := range sections {
		if size += len(section.Text); size > MaxText {
			return d, errTooMuchText
		}
		for _, text := range split(tidy(section.Text), boundaries) {
			d.Passages = append(d.Passages, Passage{oneLine(section.Heading), text})
		}
	}
	if len(d.Passages) == 0 {
		return d, errors.New("it has no text")
	}
	d.Title = cmp.Or(d.Title, oneLine(strings.TrimSuffix(path.Base(name), path.Ext(name))))
	return d, nil
}

func textual(read func(text string) (Document, error)) reader {
	return func(_ context.Context, file []byte) (Document, error) {
		text, _, err := transform.String(encoding.BOMOverride(transform.Nop), string(file))
		if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return Document{}, errors.New("it is not Unicode text: save it as UTF-8")
		} else if len(text) > MaxText {
			return Document{}, errTooMuchText
		}
		return read(tidy(text))
	}
}

func readText(text string) (Document, error) { return Document{Passages: []Passage{{Text: text}}}, nil }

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

func oneLine(text string) string {
	return value.Cut(strings.Join(strings.Fields(tidy(text)), " "), 200)
}

// passageSize is the most bytes in a passage: about 400 tokens of English.
const passageSize = 1600

// boundaries are where text is cut, best first. The last is between any two characters.
var boundaries = []string{"\n\n", "\n", ". ", "。", " ", ""}

// split packs whole parts into passages, and cuts finer only a part that is too long by itself.
func split(text string, at []string) (passages []string) {
	var packed strings.Builder
	flush := func() {
		if passage := strings.TrimSpace(packed.String()); passage != "" {
			passages = append(passages, passage)
		}
		packed.Reset()
	}
	for part := range strings.SplitAfterSeq(text, at[0]) {
		if packed.Len()+len(part) > passageSize {
			flush()
		}
		if len(part) > passageSize {
			passages = append(passages, split(part, at[1:])...)
		} else {
			packed.WriteString(part)
		}
	}
	flush()
	return passages
}

// An outline collects sections under the trail of headings above them.
type outline struct {
	Document
	trail [9]string
	// bare is a heading that has nothing under it so far, and level is its level.
	bare  string
	level int
}

func (o *outline) heading(level int, text string) {
	if level <= o.level {
		o.text(o.bare) // it may be all that its section says
	}
	o.trail[level-1], o.bare, o.level = text, text, level
	clear(o.trail[level:])
	if level == 1 && len(o.Passages) == 0 {
		o.Title = cmp.Or(o.Title, text)
	}
}

func (o *outline) text(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	heading := strings.Join(slices.DeleteFunc(slices.Clone(o.trail[:]), func(h string) bool { return h == "" || h == o.Title }), " › ")
	o.Passages, o.bare = append(o.Passages, Passage{heading, text}), ""
}

func (o *outline) end() Document {
	o.text(o.bare)
	return o.Document
}
