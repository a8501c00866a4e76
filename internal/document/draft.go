package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A draft is a document while it is read. It keeps the first error, after which nothing more is added.
type draft struct {
	Document
	err error

	whole, section strings.Builder
	// lines counts those of whole.
	lines int
	// trail is the headings above the section, by level.
	trail [9]string
	// bare is a heading that has nothing under it so far, and level is its level.
	bare  string
	level int
	// held and cells count what a reader has gathered, which may not have been added yet.
	held, cells int
	// pictured is the square inches of the pictures that may hold text.
	pictured float64
}

func (d *draft) fail(err error) { d.err = cmp.Or(d.err, err) }

// hold counts bytes against the limit on text, and reports whether reading may go on.
func (d *draft) hold(bytes int) bool {
	if d.held += bytes; d.held > MaxText {
		d.fail(errTooMuchText)
	}
	return d.err == nil
}

// span counts cells against the limit on tables, and reports whether reading may go on.
func (d *draft) span(cells int) bool {
	if d.cells += cells; d.cells > maxCells {
		d.fail(errTooManyCells)
	}
	return d.err == nil
}

func (d *draft) write(block string) bool {
	if d.whole.Len()+len(block) > MaxText {
		d.fail(errTooMuchText)
	} else if d.err == nil {
		d.whole.WriteString(block + "\n\n")
		d.lines += strings.Count(block, "\n") + 2
	}
	return d.err == nil
}

// add appends a paragraph, a table or any other block.
func (d *draft) add(block string) {
	if block = strings.Trim(tidy(block), "\n"); block != "" && d.write(block) {
		d.section.WriteString(block + "\n\n")
		d.bare = ""
	}
}

func (d *draft) heading(level int, text string) {
	text = strings.Join(strings.Fields(tidy(text)), " ")
	if onlyPictures(text) {
		d.add(text)
		return
	} else if level <= d.level {
		d.section.WriteString(d.bare) // it may be all that its section says
	}
	d.endSection()
	d.write(strings.Repeat("#", min(level, 6)) + " " + text)
	d.trail[level-1], d.bare, d.level = oneLine(withoutPictures(text)), text, level
	clear(d.trail[level:])
	if level == 1 && len(d.sections) == 0 {
		d.Title = cmp.Or(d.Title, withoutPictures(text))
	}
	if len(text) > maxLine { // a paragraph in a heading's style
		d.section.WriteString(text + "\n\n")
		d.bare = ""
	}
}

// part starts a page, a sheet or the like, which stands under no heading before it and is no title.
func (d *draft) part(name string) {
	d.section.WriteString(d.bare)
	d.endSection()
	d.trail, d.bare = [9]string{}, ""
	d.heading(2, name)
	d.bare = ""
}

func (d *draft) endSection() {
	if d.section.Len() > 0 {
		trail := slices.DeleteFunc(slices.Clone(d.trail[:]), func(h string) bool { return h == "" || h == d.Title })
		d.sections = append(d.sections, Passage{oneLine(strings.Join(trail, " › ")), d.section.String()})
		d.section.Reset()
	}
}

// warn says a sentence once, however often it applies.
func (d *draft) warn(sentence string) {
	if !strings.Contains(d.Warning, sentence) {
		d.Warning = strings.TrimSpace(d.Warning + " " + sentence)
	}
}

// The warnings that several formats give.
const (
	hasEmbedded = "It embeds other files, such as a workbook or an old equation, which are not read."
	hasComments = "Its comments are not read."
	hasControls = "It has controls, such as tick boxes or buttons, which are not read."
)

// warnOf adds a sentence that ends in a list, if the list has anything.
func warnOf[T any](d *draft, sentence string, list []T) {
	var items []string
	for _, item := range list[:min(len(list), maxLine)] {
		items = append(items, fmt.Sprint(item))
	}
	if items != nil {
		d.warn(sentence + ": " + oneLine(strings.Join(items, ", ")) + ".")
	}
}

func (d *draft) finish() (Document, error) {
	if d.err != nil {
		return Document{}, d.err
	}
	d.section.WriteString(d.bare)
	d.endSection()
	if d.Text = strings.TrimSuffix(d.whole.String(), "\n"); strings.Contains(d.Text, "\uFFFD") {
		d.warn("It has characters that cannot be identified, which are written as \uFFFD.")
	}
	return d.Document, nil
}
