package yamldoc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/yamldoc"
)

func TestAFileIsReadAsMeantOrRefusedWithItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"a: 1\rb: 2\r":                  `{"a":1,"b":2}`,
		"a: !!str |\n  text\n":          `{"a":"text\n"}`,
		"? a\n: 1\n":                    "line 1: write this key as plain",
		"a:\n  - b:\u00a0c\n    d: e\n": "line 2: a no-break space",
		"a:\n\tb: c\n":                  "line 2: indent with spaces",
		"```yaml\na: 1\n```\n":          "line 1: this is a Markdown fence",

		"a: " + strings.Repeat("[", 101):                "more than 100 levels",
		"a:\n" + strings.Repeat("- ", 101):              "more than 100 levels",
		strings.Repeat("a: 1\n", 5001):                  "more than 5,000 keys",
		strings.Repeat("- a: [1]\n  b: {c: 1}\n", 5001): `{"a":[1],"b":{"c":1}}]`,
	} {
		var got jsontext.Value
		if _, err := yamldoc.Decode([]byte(file), &got); !strings.Contains(fmt.Sprint(string(got), err), want) {
			t.Errorf("%.40q gave %.100s (%v), want %s", file, got, err, want)
		}
	}
}
