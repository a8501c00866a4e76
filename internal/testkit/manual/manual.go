// Package manual reads the project's pages, for the tests that keep them true.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// Root is the repository's root, from the folder of a test two levels below it.
const Root = "../.."

// Pages returns the text of each page by its path.
func Pages(t testing.TB) map[string]Text {
	t.Helper()
	pages := map[string]Text{}
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/README.md", "examples/*/README.md"} {
		paths, _ := filepath.Glob(filepath.Join(Root, pattern)) // the pattern is valid
		if paths == nil {
			t.Fatalf("there is no page %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path) //nolint:gosec // the repository's own
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = Text(text)
		}
	}
	return pages
}

// Text is Markdown.
type Text string

var (
	fence  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inline = regexp.MustCompile("`([^`\n]+)`")
)

// Blocks returns the fenced code in any of the languages. A fence that names none has the language "".
func (text Text) Blocks(languages ...string) (code []string) {
	for _, block := range fence.FindAllStringSubmatch(string(text), -1) {
		if slices.Contains(languages, block[1]) {
			code = append(code, block[2])
		}
	}
	return code
}

// Prose returns what is outside the fences.
func (text Text) Prose() string { return fence.ReplaceAllString(string(text), "") }

// Spans returns the code within the prose.
func (text Text) Spans() (code []string) {
	for _, span := range inline.FindAllStringSubmatch(text.Prose(), -1) {
		code = append(code, span[1])
	}
	return code
}
