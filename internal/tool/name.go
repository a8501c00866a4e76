package tool

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	unsafe    = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// ValidName reports whether every provider accepts name for a tool.
func ValidName(name string) bool { return validName.MatchString(name) }

// NameByDefault names each tool SERVER_TOOL. A name that must be altered, or that taken or another
// tool would share, ends in a digest of its source, so no name depends on the order of a listing.
func NameByDefault(tools []*Tool, taken func(name string) bool) {
	wanted := map[string]int{}
	for _, t := range tools {
		t.Name = t.Server + "_" + t.Source.Name
		wanted[strings.ToLower(t.Name)]++
	}
	for _, t := range tools {
		if ValidName(t.Name) && wanted[strings.ToLower(t.Name)] == 1 && !taken(t.Name) {
			continue
		}
		stem := unsafe.ReplaceAllString(t.Name, "_")
		if !ValidName(stem[:1]) {
			stem = "_" + stem
		}
		digest := sha256.Sum256([]byte(t.SourceName()))
		t.Name = fmt.Sprintf("%.55s_%x", stem, digest[:4])
	}
}

var (
	validParameter  = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
	unsafeParameter = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// ValidParameter reports whether every provider accepts name for a parameter.
func ValidParameter(name string) bool { return validParameter.MatchString(name) }

// parameterName makes a name that providers accept, and that is not among those taken.
func parameterName(name string, taken []string) string {
	stem := fmt.Sprintf("%.55s", strings.Trim(unsafeParameter.ReplaceAllString(name, "_"), "_"))
	if stem != "" && !slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, stem) }) {
		return stem
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", stem, digest[:4])
}
