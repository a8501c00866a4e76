package extract

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

var separatorLine = regexp.MustCompile(`\A"?sep=(.)"?\n`)

// readCSV writes each row as a paragraph with the names of its columns, so that any passage can be read alone.
func readCSV(text string) (Document, error) {
	separators := ",;\t|"
	if found := separatorLine.FindStringSubmatch(text); found != nil {
		separators, text = found[1], text[len(found[0]):]
	}
	rows, err := parseTable(text, separators)
	if err != nil {
		return Document{}, fmt.Errorf("it is not valid CSV: %w", err)
	}
	widest := 0
	for _, row := range rows {
		widest = max(widest, filled(row))
	}
	var out strings.Builder
	var header []string
	for i, row := range rows {
		// Titles and notes above a table fill few of its columns.
		if header == nil && widest > 1 && filled(row)*3 > widest*2 && i < len(rows)-1 {
			header = row
		} else if out.WriteString(labelled(header, row) + "\n\n"); out.Len() > MaxText {
			return Document{}, errTooMuchText
		}
	}
	return readText(out.String())
}

// parseTable uses the separator that gives the most rows of one width, and drops the empty rows.
func parseTable(text, separators string) (best [][]string, err error) {
	bestFit := -1
	for _, separator := range separators {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		var rows [][]string
		widths, fit := map[int]int{}, 0
		row, failure := reader.Read()
		for ; failure == nil; row, failure = reader.Read() {
			if filled(row) == 0 {
				continue
			}
			if rows = append(rows, row); len(row) > 1 {
				widths[len(row)]++
				fit = max(fit, widths[len(row)]<<16+len(row))
			}
		}
		if fit > bestFit {
			best, bestFit, err = rows, fit, failure
		}
	}
	if errors.Is(err, io.EOF) {
		return best, nil
	}
	return nil, err
}

func filled(row []string) int {
	return len(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return strings.TrimSpace(cell) == "" }))
}

func labelled(header, row []string) string {
	var cells []string
	for i, cell := range row {
		if cell = strings.Join(strings.Fields(cell), " "); cell == "" {
			continue
		}
		if i < len(header) && oneLine(header[i]) != "" {
			cell = oneLine(header[i]) + ": " + cell
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, " | ")
}
