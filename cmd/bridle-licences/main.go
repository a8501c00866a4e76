// Command bridle-licences lists the work of others that the program holds, in docs/licences.md. With -texts it
// writes their licences in full instead, for a release's archives. Run it from the top of the repository.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	texts := flag.String("texts", "", "the file to write the full texts to")
	flag.Parse()
	if err := write(*texts); err != nil {
		fmt.Fprintln(os.Stderr, "bridle-licences:", err)
		os.Exit(1)
	}
}

func write(textsFile string) error {
	packages, err := linkedPackages()
	if err != nil {
		return err
	}
	modules, err := modulesOf(packages)
	if err != nil {
		return err
	}
	files, err := embeddedIn(packages)
	if err != nil {
		return err
	}
	name, content := "docs/licences.md", page(files, modules)
	if textsFile != "" {
		name = textsFile
		if content, err = fullTexts(slices.Concat(files, modules)); err != nil {
			return err
		}
	}
	return os.WriteFile(name, []byte(content), 0o644) //nolint:gosec // for anyone to read
}

// A work is a Go module or an embedded file.
type work struct {
	name, licence string
	// about says what an embedded file is for, and what else it holds.
	about string
	// notices are the paths of the licence's text and of other notices that must travel with the work.
	notices []string
}

// page leaves versions out, so that only adding or dropping a work changes it.
func page(files, modules []work) string {
	var text strings.Builder
	text.WriteString(`# Third-party licences

The program ` + "`bridle`" + ` holds the work of others that is listed here. Each release's archive has that work's licences and notices
in ` + "`THIRD-PARTY-LICENCES.txt`. `go version -m bridle` prints the modules' versions, and `make generate`" + `
writes this page from the code.

PostgreSQL is not in the program: Bridle runs the one that is installed, or downloads one. The pages use your system's fonts.

## Embedded files

`)
	for _, file := range files {
		fmt.Fprintf(&text, "- **%s** (%s). %s\n", file.name, file.licence, file.about)
	}
	text.WriteString("\n## Go modules\n\nEach is used unchanged, and its name leads to its source. `std` is Go itself.\n\n| Module | Licence |\n|---|---|\n")
	for _, module := range modules {
		fmt.Fprintf(&text, "| `%s` | %s |\n", module.name, module.licence)
	}
	return text.String()
}

func fullTexts(works []work) (string, error) {
	var text strings.Builder
	text.WriteString("The program bridle holds the following work of others, each under its own licence.\nGo modules are used unchanged, and each one's name leads to its source.\n")
	for _, w := range works {
		fmt.Fprintf(&text, "\n%s\n%s (%s)\n%s\n", strings.Repeat("=", 80), w.name, w.licence, w.about)
		for _, path := range w.notices {
			notice, err := os.ReadFile(path) //nolint:gosec // in the repository, or in a module that it requires
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "\n--- %s\n\n%s", filepath.Base(path), notice)
		}
	}
	return text.String(), nil
}
