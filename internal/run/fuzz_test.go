package run

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"bridle/internal/value"
)

// Each request is rebuilt from its stored splice byte for byte. In a body, @ stands for a call's result.
func FuzzSplice(f *testing.F) {
	f.Add("[a]", "[a,@]", "[a,@,@,b]", "a result")
	f.Add("@", "@@", "\xff", `"`)
	f.Fuzz(func(t *testing.T, first, second, third, result string) {
		task := &Task{}
		for _, record := range Submit(Submitted{}, Started{}) {
			task.Apply(record, time.Time{})
		}
		r, result := task.Root(), value.Valid(result)+strings.Repeat(".", worthQuoting)
		var bodies [][]byte
		var splicer Splicer
		for n, text := range []string{first, second, third} {
			body := []byte(strings.ReplaceAll(text, "@", string(value.Encode(result))))
			var stored Requested
			if encoded, err := json.Marshal(Requested{Body: splicer.Splice(r, body)}); err != nil || json.Unmarshal(encoded, &stored) != nil {
				t.Fatal(err)
			}
			task.Apply(r.record(&stored), time.Time{})
			c := &Call{N: n + 1, Run: r, State: Done, Result: &Resulted{Text: result}}
			task.Calls, r.Calls, bodies = append(task.Calls, c), append(r.Calls, c), append(bodies, body)
		}
		for i, q := range task.Requests {
			if rebuilt, err := q.Bytes(); err != nil || !bytes.Equal(rebuilt, bodies[i]) {
				t.Fatalf("%q was rebuilt as %q (%v)", bodies[i], rebuilt, err)
			}
		}
	})
}

// Whatever still looks like a citation after the check is one that stands.
func FuzzCitations(f *testing.F) {
	f.Add(`It says "14 days" [REF: a1, ref:b2] and “4 days” [ref:a1].`)
	f.Add(`[ref:[ref:]zz] [[ref:]ref:zz]`)
	cited := regexp.MustCompile(`(?i)\[ ?ref:[^\[\]\n]*\]`)
	f.Fuzz(func(t *testing.T, text string) {
		check := citationCheck{shown: []Passage{{Ref: "a1", Text: "A refund within 14 days."}}}
		checked := check.text(value.Valid(text))
		for _, found := range cited.FindAllString(checked, -1) {
			if !slices.ContainsFunc(check.citations, func(c Citation) bool { return c.Marker() == found }) {
				t.Fatalf("%q became %q, which cites %s", text, checked, found)
			}
		}
	})
}
