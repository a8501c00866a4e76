package mcp

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// unsaid returns the parts that say more than the structured content does. Servers repeat the structure as
// text: whole, or one member of it, or a part for each row of a list.
func unsaid(parts []string, structured string) []string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == structured || strings.TrimSpace(part) == "" })
	if len(parts) == 0 {
		return nil
	}
	spellings, said := make([][2]string, len(parts)), map[string]bool{}
	for i, part := range parts {
		spellings[i] = [2]string{string(quoted(part)), oneSpelling(part)}
		said[spellings[i][0]], said[spellings[i][1]] = false, false
	}
	const rowsOfAMember = 2
	markFound(said, gjson.Parse(oneSpelling(structured)), rowsOfAMember)
	var rest []string
	for i, part := range parts {
		if !said[spellings[i][0]] && !said[spellings[i][1]] {
			rest = append(rest, part)
		}
	}
	return rest
}

// oneSpelling returns JSON with its spaces, escapes and order made the same, and any other text as a JSON string.
func oneSpelling(text string) string {
	v := jsontext.Value(text)
	if v.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
		return string(quoted(text))
	}
	return string(v)
}

func markFound(sought map[string]bool, in gjson.Result, depth int) {
	if _, ok := sought[in.Raw]; ok {
		sought[in.Raw] = true
	}
	if depth > 0 && in.Type == gjson.JSON {
		for _, inner := range in.ForEach {
			markFound(sought, inner, depth-1)
		}
	}
}
