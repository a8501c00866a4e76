package value_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"bridle/internal/value"
)

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestWhatTwoParsersCouldReadDifferentlyIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"to": "a", "to": "b"}`, `{"to": "a", "\u0074o": "b"}`, `[{"a": {"b": 1, "b": 1}}]`,
		`{"a": 1} {"a": 2}`, `{"a": 1,}`, `{"a": 1`, ``, `NaN`, `01`, `"\ud800"`, "\"\xff\"",
		`1e401`, `1e-401`, `1e99999999999999999999`, strings.Repeat("9", 401),
		strings.Repeat("[", 200) + strings.Repeat("]", 200),
	} {
		if v, err := value.Parse([]byte(text)); err == nil {
			t.Errorf("%.60q was read as %v", text, v)
		}
	}
}

func TestEncodingKeepsDigitsAndOrdersKeys(t *testing.T) {
	got := value.Encode(parse(t, ` {"b": [9007199254740993, 1.10, 1E+2, null], "a": "\u0041<\n", "": {}} `))
	if want := `{"":{},"a":"A<\n","b":[9007199254740993,1.10,1E+2,null]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`1`, `1.0`, true}, {`100`, `1e2`, true}, {`0`, `-0`, true}, {`{"a":1,"b":[2]}`, `{"b":[2.0],"a":1}`, true}, {`null`, `null`, true},
		{`9007199254740993`, `9007199254740992`, false}, {`0.1`, `0.10000000000000001`, false}, {`1`, `"1"`, false}, {`0`, `false`, false},
		{`null`, `{}`, false}, {`[]`, `{}`, false}, {`""`, `null`, false}, {`[1,2]`, `[2,1]`, false}, {`{"a":null}`, `{}`, false},
		{`{"a":null}`, `{"b":null}`, false}, {`"\u00e9"`, `"e\u0301"`, false},
	} {
		if a, b := parse(t, c.a), parse(t, c.b); value.Equal(a, b) != c.want || value.Equal(b, a) != c.want {
			t.Errorf("%s equals %s: want %t", c.a, c.b, c.want)
		}
	}
}

func TestContainsFindsOnlyWholeValues(t *testing.T) {
	whole := parse(t, `{"id": "q_77", "lines": [{"price": 490}]}`)
	for part, want := range map[string]bool{`"q_77"`: true, `490.0`: true, `{"price":490}`: true, `"q_7"`: false, `"id"`: false, `"490"`: false, `[490]`: false} {
		if value.Contains(whole, parse(t, part)) != want {
			t.Errorf("%s: want %t", part, want)
		}
	}
}

func TestAPathIsWholeOnlyIfEveryBranchHasOneValue(t *testing.T) {
	for _, c := range []struct {
		path, in, found string
		whole           bool
	}{
		{"a.b", `{"a": {"b": null}}`, `[null]`, true},
		{"a.*.b", `{"a": [{"b": 1}, {"b": 2}]}`, `[1,2]`, true},
		{"a.*.b", `{"a": [{"b": 1}, {}]}`, `[1]`, false},
		{"a.*", `{"a": []}`, `[]`, false},
		{"a.*", `{"a": {"*": 1}}`, `[]`, false},
		{"a.0", `{"a": [1]}`, `[]`, false},
		{"a.b", `{"a.b": 1}`, `[]`, false},
		{"to", `{"to": 1, "TO": 2}`, `[1]`, false},
		{"key", `{"key": 1, "\u212aey": 2}`, `[1]`, false},
	} {
		found, whole := value.ParsePath(c.path).In(parse(t, c.in))
		if got := string(value.Encode(found)); got != c.found || whole != c.whole {
			t.Errorf("%s in %s: got %s, %t", c.path, c.in, got, whole)
		}
	}
}

func TestBytesSurviveJSON(t *testing.T) {
	for _, want := range []value.Bytes{"", "plain", "nul\x00", "\xff\xfe", `{"base64": "AA=="}`} {
		var got value.Bytes
		encoded, err := json.Marshal(want)
		if err != nil || json.Unmarshal(encoded, &got) != nil || got != want {
			t.Errorf("%q came back as %q (%v)", want, got, err)
		}
	}
}

func TestCleanGivesTextThatPostgreSQLTakes(t *testing.T) {
	for limit := range 12 {
		if got := value.Clean("é\x00\xff日本語", limit); !utf8.ValidString(got) || strings.Contains(got, "\x00") {
			t.Errorf("limit %d gave %q", limit, got)
		}
	}
	if got := value.Cut("日本語", 4); got != "日…" {
		t.Errorf("got %q", got)
	}
}
