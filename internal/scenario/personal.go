package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"bridle/internal/value"
)

// A Replacement swaps a personal detail for a sample, wherever it stands as a whole word.
type Replacement struct {
	Find string `json:"find"`
	With string `json:"with"`
}

// mostSuggested keeps the list short enough to be read.
const mostSuggested = 100

var (
	emailAddress = regexp.MustCompile(`[\pL\pN._%+-]+@[\pL\pN-]+(\.[\pL\pN-]+)+`)
	// longNumber is such as a telephone, card or bank number. A date has too few digits.
	longNumber  = regexp.MustCompile(`\+?\b\d([ -]?\d){8,}\b`)
	personalKey = regexp.MustCompile(`(?i)^((first|last|full|given|family|display|customer|contact|user)_?name|company|(billing_|street_)?address|street|city|(post|postal|zip)_?code|phone|mobile|iban)$`)
)

// personalDetails suggests replacements: for the requester's details, for values under telling keys,
// and for whatever looks like an email address or a long number. A name in running text needs a person.
func personalDetails(scenario value.Value) []Replacement {
	found := []Replacement{}
	add := func(detail, sample string) {
		if len(detail) >= 3 && len(found) < mostSuggested && !slices.ContainsFunc(found, func(r Replacement) bool { return r.Find == detail }) {
			found = append(found, Replacement{detail, sample})
		}
	}
	visit(scenario, nil, func(at value.Path, leaf value.Value) value.Value {
		text, isText := leaf.(string)
		key, own, n := at[len(at)-1], at[0] == "requester" && at[1] != "roles" && at[1] != "tenant" || at[0] == "metadata", len(found)+1
		if number, isNumber := leaf.(value.Number); isNumber && own {
			text = string(number)
		}
		for _, address := range emailAddress.FindAllString(text, -1) {
			add(address, fmt.Sprintf("person%d@example.com", len(found)+1))
		}
		switch {
		case own && uuid.Validate(text) == nil:
			add(text, fmt.Sprintf("00000000-0000-4000-8000-%012d", n))
		case own && strings.ContainsAny(text, "0123456789"):
			add(text, sampleDigits(text, n))
		case own && key == "name" || isText && personalKey.MatchString(key):
			add(text, fmt.Sprintf("Sample %s %d", strings.ReplaceAll(key, "_", " "), n))
		case own && isText:
			add(text, text)
		default:
			for _, number := range longNumber.FindAllString(text, -1) {
				add(number, sampleDigits(number, len(found)+1))
			}
		}
		return leaf
	})
	return found
}

// sampleDigits keeps a value's form, so that it still fits a schema. n tells it from other samples.
func sampleDigits(text string, n int) string {
	count := len(text) - len(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, text))
	digits := fmt.Sprintf("%0*d", count+3, n)[3:]
	if count > 1 {
		digits = "1" + digits[1:] // a number cannot start with 0
	}
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			r, digits = rune(digits[0]), digits[1:]
		}
		return r
	}, text)
}

// visit returns v with each leaf as change makes it.
func visit(v value.Value, at value.Path, change func(value.Path, value.Value) value.Value) value.Value {
	switch v := v.(type) {
	case value.Object:
		changed := value.Object{}
		for _, key := range value.Keys(v) {
			changed[key] = visit(v[key], at.With(key), change)
		}
		return changed
	case value.Array:
		changed := make(value.Array, len(v))
		for i, element := range v {
			changed[i] = visit(element, at, change)
		}
		return changed
	default:
		return change(at, v)
	}
}

// replace makes the same replacements everywhere, so that requests, replies and assertions still agree.
func replace(scenario value.Value, replacements []Replacement) value.Value {
	longestFirst := slices.DeleteFunc(slices.Clone(replacements), func(r Replacement) bool { return r.Find == "" })
	slices.SortStableFunc(longestFirst, func(a, b Replacement) int { return cmp.Compare(len(b.Find), len(a.Find)) })
	return visit(scenario, nil, func(at value.Path, leaf value.Value) value.Value {
		if at[0] == "agent" || at[0] == "clock" || at[0] == "repeats" {
			return leaf
		}
		switch leaf := leaf.(type) {
		case string:
			return replaceWords(leaf, longestFirst)
		case value.Number:
			return value.OfText(replaceWords(string(leaf), longestFirst))
		}
		return leaf
	})
}

// replaceWords ignores letter case, and goes through the text once, so that no sample is replaced in turn.
func replaceWords(text string, replacements []Replacement) string {
	joined := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		cased := func(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) } // other scripts may have no spaces
		return cased(before) && cased(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
	}
	var out strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(replacements, func(r Replacement) bool {
			end := at + len(r.Find)
			return end <= len(text) && strings.EqualFold(text[at:end], r.Find) && !joined(at) && !joined(end)
		})
		if i < 0 {
			out.WriteByte(text[at])
			at++
		} else {
			out.WriteString(replacements[i].With)
			at += len(replacements[i].Find)
		}
	}
	return out.String()
}
