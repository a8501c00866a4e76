package splice

import (
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"bridle/internal/content"
	"bridle/internal/value"
)

// Each request is rebuilt from its stored splice byte for byte. In a body, @ stands for a call's result, and | ends a section.
func FuzzSplice(f *testing.F) {
	f.Add("[a]", "[a,@]", "[a,@,@,b]", "a result")
	f.Add("[a|]", "[a|,@||]", "[|a,@|,@,b|]", "a result")
	f.Add("@", "@@", "\xff", `"`)
	f.Fuzz(func(t *testing.T, first, second, third, result string) {
		result = value.Valid(result) + strings.Repeat(".", worthQuoting)
		var splicer Splicer
		var rebuilt []byte
		results := []string{""}
		for _, text := range []string{first, second, third} {
			body := Body(strings.Split(strings.ReplaceAll(text, "@", string(value.Encode(result))), "|"))
			var stored Splice
			if encoded, err := json.Marshal(splicer.Splice(body, slices.Backward(results))); err != nil || json.Unmarshal(encoded, &stored) != nil {
				t.Fatal(err)
			}
			if rebuilt = stored.Apply(rebuilt, func(call int) string { return results[call] }); string(rebuilt) != body.String() || !stored.Matches(rebuilt) {
				t.Fatalf("%q was rebuilt as %q", body, rebuilt)
			}
			results = append(results, result)
		}
	})
}

func FuzzFill(f *testing.F) {
	f.Add(`{"a":"`, []byte("image"), `"}`)
	f.Fuzz(func(t *testing.T, before string, image []byte, after string) {
		body := Body{string(AppendSlot([]byte(before), *content.PartOf(string(image)))), "", after}
		filled, err := io.ReadAll(body.Fill(func(content.Part) ([]byte, error) { return image, nil }))
		if want := before + base64.StdEncoding.EncodeToString(image) + after; !strings.Contains(before+after, slotEdge) && (err != nil || string(filled) != want || body.FilledSize() != len(want)) {
			t.Fatalf("%q became %q (%v)", body, filled, err)
		}
	})
}
