package extract_test

import (
	"errors"
	"strings"
	"testing"

	"bridle/internal/extract"
	"bridle/internal/value"
)

// ticks lets a case be written as a raw string.
var ticks = strings.NewReplacer("'", "`", "’", "'")

func TestFile(t *testing.T) {
	const docstring = "def f():\n    \"\"\"Use it so:\n\n'''\nf()\n'''\n    \"\"\"\n"
	const readme = "# Title\n\n'''sh\nmake\n'''\n\nMore.\n"
	for name, c := range map[string]struct {
		path, reply, want string
		err               error
	}{
		"bare":                      {"a.py", "print(1)", "print(1)\n", nil},
		"bare with remarks":         {"a.py", "Here’s the file:\n\nprint(1)\n\nLet me know if that helps.", "print(1)\n", nil},
		"fenced with chatter":       {"a.py", "Sure!\n'''python\nprint(1)\n'''\nThat prints one.", "print(1)\n", nil},
		"tildes and CRLF":           {"a.py", "~~~\r\n  x = 1\r\n~~~\r\n", "  x = 1\n", nil},
		"beside a longer command":   {"a.py", "'''bash\npip install something-long\n'''\n'''py\nx = 1\n'''", "x = 1\n", nil},
		"beside another file":       {"a.py", "b.py:\n'''python\nlonger = 22\n'''\na.py:\n'''python\nx = 1\n'''", "x = 1\n", nil},
		"fence in a docstring":      {"a.py", "'''python\n" + docstring + "'''", docstring, nil},
		"the same, with no wrapper": {"a.py", docstring, docstring, nil},
		"plain text":                {"a.txt", "Here is where we met.\n\nAnd then we left.", "Here is where we met.\n\nAnd then we left.\n", nil},
		"Markdown, bare":            {"README.md", readme, readme, nil},
		"Markdown, wrapped":         {"README.md", "Here you go:\n\n'''markdown\n" + readme + "'''\n\nEnjoy.", readme, nil},
		"Markdown, longer fence":    {"README.md", "''''\n" + readme + "''''", readme, nil},
		"Markdown ending in code":   {"README.md", "Run:\n\n'''sh\nmake\n'''", "Run:\n\n'''sh\nmake\n'''\n", nil},
		"an empty package":          {"pkg/__init__.py", "'''python\n'''", "", nil},
		"empty":                     {"a.py", " \n", "", extract.ErrEmpty},
		"an empty block":            {"a.py", "'''python\n\n'''", "", extract.ErrEmpty},
		"cut off":                   {"a.py", "'''python\nprint(", "", extract.ErrCutOff},
		"Markdown, cut off":         {"README.md", "'''markdown\n" + readme, "", extract.ErrCutOff},
	} {
		got, err := extract.File(c.path, ticks.Replace(c.reply))
		if want := ticks.Replace(c.want); got != want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, want, c.err)
		}
	}
}

func TestJSON(t *testing.T) {
	hasMethod := func(v value.Value) error {
		if object, _ := v.(value.Object); object["method"] == nil {
			return errors.New("no method")
		}
		return nil
	}
	for reply, want := range map[string]string{
		`{"method": 1.10}`: `{"method":1.10}`,
		"See [1].\n```json\n{\"method\": \"a\"}\n```\nDone {}": `{"method":"a"}`,
		`{"other": {"method": "a"}}`:                           "no method",
		`It is {"x": {"method": "a"}, "y": `:                   "unexpected EOF",
		`nothing`:                                              "no valid JSON",
	} {
		found, err := extract.JSON(reply, hasMethod)
		got := string(found)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", reply, got, want)
		}
	}
}
