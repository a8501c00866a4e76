package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWorkOfUnknownOriginStopsTheList(t *testing.T) {
	for licence, want := range map[string]string{"": "no licence file", "GNU GENERAL PUBLIC LICENSE": "not a known one"} {
		p := goPackage{Dir: t.TempDir()}
		p.Module.Path, p.Module.Dir = "example.com/sample", p.Dir
		if licence != "" {
			if err := os.WriteFile(filepath.Join(p.Dir, "COPYING"), []byte(licence), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := modulesOf([]goPackage{p}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v", licence, err)
		}
	}
	for _, file := range []string{"engine.wasm", "engine.wasm.gz", "fonts/sans.woff2", "vendor/chart.js"} {
		if _, err := embeddedIn([]goPackage{{ImportPath: "bridle/sample", EmbedFiles: []string{file}}}); err == nil {
			t.Errorf("%s is shipped with no word of its licence", file)
		}
	}
}

func TestTheArchiveHasEveryEmbeddedWorksNotices(t *testing.T) {
	t.Chdir("../..")
	texts, err := fullTexts(slices.Collect(maps.Values(embedded)))
	if err != nil {
		t.Fatal(err)
	}
	for _, holder := range []string{"Fabrice Bellard", "The PDFium Authors", "The FreeType Project", "Maxim Shemanarev", "Thomas G. Lane", "Unicode, Inc.", "Mark Adler"} {
		if !strings.Contains(texts, holder) {
			t.Errorf("no notice names %s", holder)
		}
	}
	files, _ := filepath.Glob(kept("*")[0])
	for _, file := range files {
		if !strings.Contains(texts, "--- "+filepath.Base(file)) {
			t.Errorf("%s is left out", file)
		}
	}
}
