package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// embedded describes the compiled and borrowed files in the program, by the start of their import paths.
var embedded = map[string]work{
	"bridle/static/vendor/": {
		name: "htmx", licence: "0BSD", notices: []string{"static/vendor/htmx-LICENSE"},
		about: "The script that updates the pages, with its extension for server-sent events.",
	},
	"bridle/internal/script/quickjs/": {
		name: "QuickJS-NG", licence: "MIT", notices: append(kept("quickjs-ng"), "internal/script/quickjs/LICENSE"),
		about: "The JavaScript engine that runs scripts, as WebAssembly from the npm package `quickjs-wasi`. " +
			"Its source is at <https://github.com/quickjs-ng/quickjs>.",
	},
	"github.com/klippa-app/go-pdfium/internal/pdfium_wasm/": {
		name: "PDFium", licence: "BSD-3-Clause and Apache-2.0",
		notices: kept("pdfium", "abseil", "agg23", "brotli", "fast_float", "freetype", "icu", "lcms", "libjpeg-turbo", "libjpeg-turbo-ijg", "libopenjpeg", "llvm-libc", "musl", "zlib"),
		about: "The reader of PDF files, as WebAssembly from the module `go-pdfium`. PDFium brings its own fallback fonts, and libraries such as " +
			"Abseil (Apache-2.0), Anti-Grain Geometry 2.3 (its own permissive licence), Brotli, fast_float, Little CMS and musl (MIT), FreeType (FTL), " +
			"ICU (Unicode-3.0), libjpeg-turbo (IJG, BSD-3-Clause and Zlib), LLVM libc (Apache-2.0 with LLVM's exceptions), OpenJPEG (BSD-2-Clause) and zlib (Zlib). " +
			"So Bridle is based in part on the work of the FreeType Team and of the Independent JPEG Group. " +
			"Its source is at <https://pdfium.googlesource.com/pdfium>.",
	},
}

// kept gives the paths of notices that the repository keeps, because a work's own package leaves them out.
func kept(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, "cmd/bridle-licences/notices/"+name+".txt")
	}
	return paths
}

// foreign matches the kinds of file that a module's licence may not cover: compiled code, packed scripts and fonts.
var foreign = regexp.MustCompile(`/vendor/|\.(wasm|min\.js|min\.css|woff2?|ttf|otf)(\.\w+)?$`)

func embeddedIn(packages []goPackage) ([]work, error) {
	starts, used := slices.Collect(maps.Keys(embedded)), map[string]work{}
	for _, p := range packages {
		for _, file := range p.EmbedFiles {
			path := p.ImportPath + "/" + file
			if i := slices.IndexFunc(starts, func(start string) bool { return strings.HasPrefix(path, start) }); i >= 0 {
				used[starts[i]] = embedded[starts[i]]
			} else if foreign.MatchString(path) {
				return nil, fmt.Errorf("the program embeds %s: say whose it is in cmd/bridle-licences/embedded.go", path)
			}
		}
	}
	return slices.SortedFunc(maps.Values(used), func(a, b work) int { return strings.Compare(a.name, b.name) }), nil
}
