package extract_test

import (
	"strings"
	"testing"

	"bridle/internal/extract"
	"bridle/internal/value"
)

func FuzzReply(f *testing.F) {
	f.Add("Here:\n```python\nx = 1\n```\n")
	f.Add("````markdown\n# T\n```\n{\"a\": [1]}\n```\n````")
	f.Fuzz(func(t *testing.T, reply string) {
		for _, path := range []string{"a.py", "a.md"} {
			content, _ := extract.File(path, reply)
			for line := range strings.Lines(content) {
				if !strings.Contains(reply, strings.TrimSpace(line)) {
					t.Fatalf("%s has a line that the reply does not: %q", path, line)
				}
			}
		}
		if found, err := extract.JSON(reply, func(value.Value) error { return nil }); err == nil && !found.IsValid() {
			t.Fatalf("found %q", found)
		}
	})
}
