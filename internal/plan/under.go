package plan

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// isUnder reports whether text is the path or URL base, or lies below it by whole segments.
// Servers differ in how they read backslashes and escapes, so text must lie below in every reading.
func isUnder(text, base string) bool {
	if text == "" || base == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return false
	}
	if strings.Contains(base, "://") {
		return isUnderURL(text, base)
	}
	// Either could pass as a relative path, and mean something else to the tool.
	if strings.Contains(text, "://") || strings.HasPrefix(text, "~") != strings.HasPrefix(base, "~") {
		return false
	}
	slashed := strings.NewReplacer(`\`, "/")
	return isUnderPath(slashed.Replace(text), slashed.Replace(base)) && (strings.Contains(base, `\`) || isUnderPath(text, base))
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

func isUnderURL(text, base string) bool {
	u, err := url.Parse(text)
	b, baseErr := url.Parse(base)
	if err != nil || baseErr != nil || u.User != nil || u.Opaque != "" || origin(u) != origin(b) || strings.Contains(text, `\`) {
		return false
	}
	if b.RawQuery != "" {
		return u.RawQuery == b.RawQuery && u.EscapedPath() == b.EscapedPath()
	}
	// Browsers decode dots but not slashes; some servers decode twice, or drop ";parameters".
	dots := strings.NewReplacer("%2e", ".", "%2E", ".")
	lax := strings.NewReplacer(`\`, "/", "%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/", "..;", "../")
	// In a URL an empty segment counts, though many servers drop it.
	kept := func(u *url.URL) string {
		return "/" + strings.TrimPrefix(strings.ReplaceAll(strings.ReplaceAll(dots.Replace(u.EscapedPath()), "//", "/ /"), "//", "/ /"), "/")
	}
	for _, decode := range decodings {
		if read, readBase := decode(u), decode(b); !isUnderPath("/"+read, "/"+readBase) ||
			!isUnderPath("/"+parameters.ReplaceAllString(read, ""), "/"+parameters.ReplaceAllString(readBase, "")) {
			return false
		}
	}
	return isUnderPath(kept(u), kept(b)) &&
		isUnderPath("/"+dots.Replace(u.EscapedPath()), "/"+dots.Replace(b.EscapedPath())) &&
		isUnderPath("/"+lax.Replace(u.Path), "/"+lax.Replace(b.Path))
}

var parameters = regexp.MustCompile(`;[^/]*`)

// decodings give a URL's path with its escapes decoded never, once and twice.
var decodings = []func(*url.URL) string{
	(*url.URL).EscapedPath,
	func(u *url.URL) string { return u.Path },
	func(u *url.URL) string {
		twice, _ := url.PathUnescape(u.Path) // a server refuses what it cannot decode
		return cmp.Or(twice, u.Path)
	},
}

func origin(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// Within reports whether address lies under one of bases. A tool that follows redirects asks at each hop.
func Within(address string, bases []string) bool {
	for _, base := range bases {
		if isUnder(address, base) {
			return true
		}
	}
	return false
}
