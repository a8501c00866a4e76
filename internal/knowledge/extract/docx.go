package extract

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxUnpacked bounds one part of a Word file. The zip reader holds a part to its declared size.
const maxUnpacked = 100_000_000

var errNotWord = errors.New("it is damaged, or is not a Word document")

func readDOCX(_ context.Context, file []byte) (Document, error) {
	if bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")) { // Word wraps both in a compound file
		return Document{}, errors.New("it is encrypted, or is an old .doc file: save it as .docx without a password")
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return Document{}, errNotWord
	}
	w := word{levels: map[string]int{}}
	found := false
	for _, name := range []string{"word/styles.xml", "word/document.xml", "word/document2.xml", "word/footnotes.xml", "word/endnotes.xml"} {
		if i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name }); i >= 0 {
			if err := w.readPart(archive.File[i]); err != nil {
				return Document{}, err
			}
			found = found || strings.HasPrefix(name, "word/document")
		}
	}
	if !found {
		return Document{}, errNotWord
	} else if w.size == w.breaks && w.pictures {
		return Document{}, errScanned
	}
	return w.end(), nil
}

// word follows WordprocessingML's elements, and reads the text as it stands with all changes accepted.
type word struct {
	outline
	// levels gives the heading level of a style, by its id. Ids are in the author's language, and names are not.
	levels             map[string]int
	style              string
	paragraph, section strings.Builder
	// cells counts the table cells that are open.
	cells, size, breaks int
	pictures            bool
}

func (w *word) readPart(part *zip.File) error {
	if part.UncompressedSize64 > maxUnpacked {
		return errTooMuchText
	}
	content, err := part.Open()
	if err != nil {
		return errNotWord
	}
	defer content.Close()
	for decoder := xml.NewTokenDecoder(&shallow{source: xml.NewDecoder(content)}); w.size <= MaxText; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			err = w.open(decoder, token)
		case xml.EndElement:
			w.close(token.Name.Local)
		}
		if errors.Is(err, io.EOF) {
			w.endSection()
			return nil
		} else if errors.Is(err, errTooDeep) {
			return err
		} else if err != nil {
			return errNotWord
		}
	}
	return errTooMuchText
}

// shallow bounds the stack of open elements, which encoding/xml does not.
type shallow struct {
	source *xml.Decoder
	depth  int
}

func (s *shallow) Token() (xml.Token, error) {
	token, err := s.source.RawToken()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > maxDepth {
			return nil, errTooDeep
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}

func (w *word) open(decoder *xml.Decoder, element xml.StartElement) (err error) {
	attribute := func(name string) string {
		if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return element.Attr[i].Value
		}
		return ""
	}
	switch element.Name.Local {
	case "del", "moveFrom", "pPrChange", "Fallback", "tabs":
		return decoder.Skip()
	case "style":
		w.style = attribute("styleId")
	case "name":
		name, level := strings.ToLower(attribute("val")), 0
		if _, err := fmt.Sscanf(name, "heading %1d", &level); err == nil || name == "title" {
			w.levels[w.style] = min(level+1, len(w.trail))
		}
	case "p":
		w.style = ""
	case "pStyle":
		w.style = attribute("val")
	case "numPr":
		if w.levels[w.style] == 0 {
			w.paragraph.WriteString("- ")
		}
	case "t":
		var text string
		err = decoder.DecodeElement(&text, &element)
		w.size += len(text)
		w.paragraph.WriteString(text)
	case "tab", "br", "cr", "noBreakHyphen":
		w.size, w.breaks = w.size+1, w.breaks+1
		w.paragraph.WriteString(map[string]string{"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}[element.Name.Local])
	case "tc":
		w.cells++
	case "drawing", "pict":
		w.pictures = true
	case "footnotes", "endnotes", "styles":
		clear(w.trail[:])
	}
	return err
}

func (w *word) close(element string) {
	switch element {
	case "p":
		text := w.paragraph.String()
		w.paragraph.Reset()
		if level := w.levels[w.style]; w.cells > 0 {
			w.section.WriteString(text + " ")
		} else if level > 0 && strings.TrimSpace(text) != "" {
			w.endSection()
			w.heading(level, text)
		} else if text != "" {
			w.section.WriteString(text + "\n\n")
		}
	case "style":
		w.paragraph.Reset()
	case "tc":
		w.cells--
		w.section.WriteString("| ")
	case "tr", "tbl":
		w.section.WriteString("\n")
	}
}

func (w *word) endSection() {
	w.text(w.section.String())
	w.section.Reset()
}
