package secret_test

import (
	"net/url"
	"strings"
	"testing"

	"bridle/internal/secret"
	"bridle/internal/value"
)

// A secret is cut out as it is written in text, in JSON and in an address.
func FuzzScrub(f *testing.F) {
	f.Add(`a/b "c" é`, "before ", " after")
	f.Fuzz(func(t *testing.T, middle, before, after string) {
		key := "key-" + value.Valid(middle) + "-yek" // so that it is no part of the stand-in
		var scrubber secret.Scrubber
		scrubber.Add("token", key)
		quoted := value.Encode(key)
		for _, written := range []string{key, string(quoted[1 : len(quoted)-1]), url.QueryEscape(key)} {
			if scrubbed := scrubber.Scrub(before + written + after); strings.Contains(scrubbed, written) {
				t.Fatalf("%q is still in %q", written, scrubbed)
			}
		}
	})
}
