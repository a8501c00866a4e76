package value_test

import (
	"bytes"
	stdjson "encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"bridle/internal/value"
)

// What Bridle checks is what another parser reads, both in the text that came and in the text that is sent.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a": [1.0, -0, 1e400, "\ud83d\ude00\u0000", null], "A": {"": true}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := value.Parse(text)
		if err != nil {
			return
		}
		for _, written := range [][]byte{text, value.Encode(v)} {
			var other any
			decoder := stdjson.NewDecoder(bytes.NewReader(written))
			decoder.UseNumber()
			if err := decoder.Decode(&other); err != nil || !reflect.DeepEqual(v, other) || !value.Equal(v, other) {
				t.Fatalf("%s is %#v to Bridle, and %#v to encoding/json (%v)", written, v, other, err)
			}
		}
	})
}

func FuzzOutsideText(f *testing.F) {
	f.Add("é\x00\xff\u2028", uint8(1))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		var back value.Bytes
		stored, err := json.Marshal(value.Bytes(text))
		if err != nil || json.Unmarshal(stored, &back) != nil || string(back) != text {
			t.Fatalf("%q was stored as %s (%v)", text, stored, err)
		}
		if clean := value.Clean(text, int(limit)); !utf8.ValidString(clean) || strings.Contains(clean, "\x00") || utf8.RuneCountInString(clean) > int(limit)+1 {
			t.Fatalf("%q was cleaned to %q", text, clean)
		}
	})
}
