package extract

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
	"unicode/utf8"
)

// storable reads a file, and checks that PostgreSQL and a prompt can take what comes of it.
func storable(t *testing.T, name string, file []byte) (text string, err error) {
	t.Helper()
	d, err := Read(t.Context(), name, file)
	if err != nil {
		return "", err
	}
	for _, p := range d.Passages {
		if all := d.Title + p.Heading + p.Text; !utf8.ValidString(all) || strings.Contains(all, "\x00") || p.Text == "" || len(p.Text) > passageSize {
			t.Fatalf("the passage %q of %q", p, d.Title)
		}
		text += p.Text
	}
	return text, nil
}

func unspaced(text string) string { return strings.Join(strings.Fields(tidy(text)), "") }

func FuzzText(f *testing.F) {
	f.Add("One. Two。\r\n\r\nThree\u00a0é", uint8(200))
	f.Fuzz(func(t *testing.T, part string, times uint8) {
		file := strings.Repeat(part, int(times))
		if text, err := storable(t, "a.txt", []byte(file)); err == nil && utf8.ValidString(file) && unspaced(unspaced(text)) != unspaced(unspaced(file)) {
			t.Fatalf("%q became %q", file, text)
		}
	})
}

// Whatever comes before it, a last paragraph is kept.
func FuzzMarkdown(f *testing.F) {
	f.Add("---\ntitle: |\n  A\nversion: 1.10\n---\n# One #\nTwo\n===\n```\n# code\n")
	f.Fuzz(func(t *testing.T, file string) {
		if text, err := storable(t, "a.md", []byte(file+"\n\nneedle")); err == nil && utf8.ValidString(file) && !strings.Contains(text, "needle") {
			t.Fatalf("the end is missing from %q", text)
		}
	})
}

func FuzzHTML(f *testing.F) {
	f.Add([]byte(`<meta charset=latin1><title>A</title><h2>B&#0;</h2><table><tr><td colspan=2>1<td rowspan=2>2</table><ol start=3><li><pre>x</pre>`))
	f.Fuzz(func(t *testing.T, file []byte) { _, _ = storable(t, "a.html", file) })
}

func FuzzWord(f *testing.F) {
	f.Add(`<style styleId="h"><name val="heading 1"/></style><p><pStyle val="h"/><t>A</t></p><tbl><tr><tc><p><t>b</t><br/></p></tc></tr></tbl>`)
	f.Fuzz(func(t *testing.T, body string) {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: "word/document.xml"})
		_, _ = part.Write([]byte("<body><p><t>needle</t></p>" + body + "</body>"))
		_ = archive.Close()
		if text, err := storable(t, "a.docx", file.Bytes()); err == nil && !strings.Contains(text, "needle") {
			t.Fatalf("the start is missing from %q", text)
		}
	})
}

// A table is read with each cell under its own column, whatever the cells hold and whichever separator it has.
func FuzzTable(f *testing.F) {
	f.Add("Pro, annual", "1,50", uint8(1))
	f.Fuzz(func(t *testing.T, a, b string, separator uint8) {
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t|"[separator%4])
		rows := [][]string{{"plan", "price"}, {"a" + a, "b" + b}, {"c" + b, "d" + a}}
		if _ = w.WriteAll(rows); !utf8.ValidString(a) || !utf8.ValidString(b) || strings.Contains(a+b, "\x00") {
			return
		}
		text, err := storable(t, "a.csv", file.Bytes())
		if want := "plan:a" + a + "|price:b" + b + "plan:c" + b + "|price:d" + a; err != nil || unspaced(unspaced(text)) != unspaced(unspaced(want)) {
			t.Fatalf("%q became %q (%v)", file.String(), text, err)
		}
	})
}
