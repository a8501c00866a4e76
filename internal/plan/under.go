package plan

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// isUnder reports whether text is the path or URL base, or lies below it by whole segments.
func isUnder(text, base string) bool {
	if text == "" || base == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return false
	}
	if strings.Contains(base, "://") {
		return isUnderURL(text, base)
	}
	// Each of these could pass as a path, and mean something else to the tool.
	startsOtherwise := func(start string) bool { return strings.HasPrefix(text, start) != strings.HasPrefix(base, start) }
	if strings.Contains(text, "://") || startsOtherwise("~") || startsOtherwise("//") {
		return false
	}
	if strings.Contains(base, `\`) { // a Windows path, in which both slashes part segments
		text, base = slashed(text), slashed(base)
	}
	return isUnderInEveryReading(text, base)
}

func isUnderURL(text, base string) bool {
	u, err := url.Parse(text)
	b, baseErr := url.Parse(base)
	if err != nil || baseErr != nil || u.User != nil || u.Opaque != "" || origin(u) != origin(b) || strings.Contains(text, `\`) {
		return false
	}
	if b.RawQuery != "" {
		return u.RawQuery == b.RawQuery && u.EscapedPath() == b.EscapedPath()
	}
	return isUnderInEveryReading(cmp.Or(u.EscapedPath(), "/"), cmp.Or(b.EscapedPath(), "/"))
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

var (
	escape     = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	parameters = regexp.MustCompile(`;[^/]*`)
	slashed    = strings.NewReplacer(`\`, "/").Replace
)

// rereadings holds what a tool, or a proxy or a server behind it, may do to a path before it resolves "..".
var rereadings = []func(string) string{
	slashed,
	strings.NewReplacer("%2e", ".", "%2E", ".").Replace, // as browsers do
	decodingBut("/"), decodingBut("."), decodingBut(""),
	func(path string) string { return parameters.ReplaceAllString(path, "") },
	endingAt("?"), endingAt("#"), endingAt("\x00"),
}

func decodingBut(kept string) func(string) string {
	return func(path string) string {
		return escape.ReplaceAllStringFunc(path, func(escaped string) string {
			if decoded, _ := url.PathUnescape(escaped); decoded != kept { // it has two hexadecimal digits
				return decoded
			}
			return escaped
		})
	}
}

func endingAt(mark string) func(string) string {
	return func(path string) string {
		before, _, _ := strings.Cut(path, mark)
		return before
	}
}

// mostReadings bounds the work. No honest path can be read in so many ways.
const mostReadings = 256

// isUnderInEveryReading tries the rereadings in every order and number.
func isUnderInEveryReading(text, base string) bool {
	type reading struct{ text, base string }
	readings := []reading{{text, base}}
	for i := 0; i < len(readings); i++ {
		r := readings[i]
		if i == mostReadings || !isUnderPath(r.text, r.base) || !isUnderPath(withEmptySegments(r.text), withEmptySegments(r.base)) {
			return false
		}
		for _, reread := range rereadings {
			if next := (reading{reread(r.text), reread(r.base)}); !slices.Contains(readings, next) {
				readings = append(readings, next)
			}
		}
	}
	return true
}

// withEmptySegments keeps path.Clean from dropping them, since for some servers they count.
func withEmptySegments(path string) string {
	return strings.ReplaceAll(strings.ReplaceAll(path, "//", "/ /"), "//", "/ /")
}

func isUnderPath(text, base string) bool {
	if strings.HasPrefix(base, "~") { // a home folder is not one segment that ".." could undo
		home, inside, _ := strings.Cut(text, "/")
		baseHome, baseInside, _ := strings.Cut(base, "/")
		return home == baseHome && isUnderPath("./"+inside, "./"+baseInside)
	}
	text, base = path.Clean(text), path.Clean(base)
	if climbs(text) || path.IsAbs(text) != path.IsAbs(base) {
		return false
	}
	return base == "." || base == "/" || text == base || strings.HasPrefix(text, base+"/")
}

func climbs(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

// Within reports whether address lies under one of bases. A tool that follows redirects asks at each hop.
func Within(address string, bases []string) bool {
	return slices.ContainsFunc(bases, func(base string) bool { return isUnder(address, base) })
}
