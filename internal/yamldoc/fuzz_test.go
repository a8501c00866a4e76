package yamldoc_test

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{
		"a: &x {b: [1.10, '0123', 1e3, 12345678901234567890123]}\nc: {<<: *x}\n", "text: |\n  two\n   lines \n", `["a: b", " x", "null", "\t\r\n", "é\u0000", ""]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		var first, second jsontext.Value
		if _, err := yamldoc.Decode([]byte(file), &first); err != nil {
			return
		}
		want, err := value.Parse(first)
		if err != nil {
			return
		}
		written, err := yamldoc.Encode(first)
		if err == nil {
			_, err = yamldoc.Decode(written, &second)
		}
		if err != nil || !value.Equal(want, value.OfText(string(second))) {
			t.Fatalf("%s was written as\n%s\nand read as %s (%v)", first, written, second, err)
		}
	})
}
