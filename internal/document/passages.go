package document

import (
	"errors"
	"slices"
	"strings"
)

// A Passage is a run of text under one heading.
type Passage struct{ Heading, Text string }

// passageSize is the most bytes in a passage: about 400 tokens of English.
const passageSize = 1600

// Passages cuts the document into pieces that can each be read alone. It refuses one that has no text.
func (d Document) Passages() (passages []Passage, err error) {
	room := 2 * MaxText // headers are repeated
	for _, section := range d.sections {
		text := shortenTables(section.Text, room)
		if room -= len(text); room < 0 {
			return nil, errTooMuchText
		}
		for _, text := range split(text, boundaries) {
			passages = append(passages, Passage{section.Heading, text})
		}
	}
	switch {
	case slices.ContainsFunc(passages, func(p Passage) bool { return !d.pictures || !onlyPictures(p.Text) }):
		return passages, nil
	case strings.Contains(d.Warning, hasEmbedded):
		return nil, errors.New("it has no text outside the files that it embeds: upload those by themselves")
	case d.pictures:
		return nil, errors.New("it has pictures and no text, as a scan does: run it through OCR first")
	}
	return nil, errors.New("it has no text")
}

// boundaries are where text is cut, best first. The last is between any two characters.
var boundaries = []string{"\n\n", "\n", betweenCells, ". ", "。", " ", ""}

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

// A lineRange is the lines from start up to end, counted from 0.
type lineRange struct{ start, end int }

// gridsIn finds Markdown's tables: a header, a rule, and the rows under them.
func gridsIn(lines []string) (grids []lineRange) {
	for i := 1; i < len(lines); i++ {
		if isRule(lines[i]) && strings.Contains(lines[i-1], "|") {
			start := i - 1
			for i < len(lines) && strings.Contains(lines[i], "|") {
				i++
			}
			grids = append(grids, lineRange{start, i})
		}
	}
	return grids
}

func isRule(line string) bool {
	return strings.Trim(line, "|-:> \t") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}

// cellsOf reads a row of a Markdown table.
func cellsOf(line string) []string {
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\x00")
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return cells
}

// shortenTables turns each table into tables that fit a passage, each with the header. It stops once it is past room.
func shortenTables(text string, room int) string {
	const fits = passageSize - len("\n\n")
	if len(text) <= fits {
		return text
	}
	var out strings.Builder
	lines, from := strings.Split(text, "\n"), 0
	for _, t := range gridsIn(lines) {
		out.WriteString(strings.TrimRight(strings.Join(lines[from:t.start], "\n"), "\n"))
		header, names := "\n\n"+lines[t.start]+"\n"+lines[t.start+1], cellsOf(lines[t.start])
		used := fits
		if from = t.end; len(header) > fits/2 || t.end == t.start+2 {
			out.WriteString(header) // no row may repeat all of it
		}
		for _, row := range lines[t.start+2 : t.end] {
			switch {
			case out.Len() > room:
				return out.String()
			case len(header) > fits/2 || len(header)+len(row) >= fits:
				out.WriteString("\n\n" + record(names, cellsOf(row)))
				used = fits
			case used+len(row) >= fits:
				out.WriteString(header + "\n" + row)
				used = len(header) + len(row) + 1
			default:
				out.WriteString("\n" + row)
				used += len(row) + 1
			}
		}
		out.WriteString("\n")
	}
	return out.String() + strings.Join(lines[from:], "\n")
}
