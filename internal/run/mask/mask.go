// Package mask hides the values of a tenant's masked fields from those who need not read them.
package mask

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/run"
	"bridle/internal/value"
)

// Masked stands in for a hidden value.
const Masked = "[masked]"

// shortestEcho is the length from which a value is also hidden inside other text. A shorter one
// would match by chance.
const shortestEcho = 4

// A Mask hides the values of named JSON fields, there and wherever else a task repeats them.
// A nil Mask hides nothing.
type Mask struct {
	fields []string
	// member finds a field with its value in text that is not JSON as a whole.
	member *regexp.Regexp
	values map[string]bool
	echoes *strings.Replacer
}

// New learns the fields' values from a task's log. Without fields it returns nil.
func New(fields []string, task *run.Task, records []run.Record) *Mask {
	if len(fields) == 0 {
		return nil
	}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = regexp.QuoteMeta(field)
	}
	m := &Mask{
		fields: fields, values: map[string]bool{},
		member: regexp.MustCompile(`(?i)("(?:` + strings.Join(names, "|") + `)"\s*:\s*)("(?:[^"\\]|\\.)*"?|[^\s,}\]]+)`),
	}
	for _, record := range records {
		if result, ok := record.Event.(*run.Resulted); ok {
			record.Event = task.Whole(result)
		}
		if _, repeats := record.Event.(*run.Requested); !repeats {
			event, _ := json.Marshal(record.Event, jsontext.AllowInvalidUTF8(true)) // it was decoded from JSON
			m.learn(gjson.ParseBytes(event), false)
		}
	}
	var pairs []string
	// The longest first, so that one value does not hide only the start of another.
	for _, v := range slices.SortedFunc(maps.Keys(m.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		quoted := string(value.AppendQuoted(nil, v))
		if len(v) < shortestEcho {
			pairs = append(pairs, quoted, `"`+Masked+`"`)
		} else {
			pairs = append(pairs, v, Masked, quoted[1:len(quoted)-1], Masked)
		}
	}
	m.echoes = strings.NewReplacer(pairs...)
	return m
}

func (m *Mask) names(field string) bool {
	return slices.ContainsFunc(m.fields, func(f string) bool { return strings.EqualFold(f, field) })
}

// isLimit reports whether v is a plan's limit on a masked field, which gives the value under another name.
func (m *Mask) isLimit(v gjson.Result) bool {
	return v.IsObject() && m.limits(v.Get("arg").Str, v.Get("rule").Str)
}

func (m *Mask) limits(arg, rule string) bool {
	return slices.ContainsFunc(strings.Split(arg, "."), m.names) && rule != "from_step"
}

func (m *Mask) learn(v gjson.Result, hidden bool) {
	switch {
	case v.Type == gjson.JSON:
		limit := m.isLimit(v)
		for key, member := range v.ForEach {
			m.learn(member, hidden || m.names(key.Str) || limit && key.Str == "value")
		}
	case hidden && v.Type == gjson.Number:
		m.values[v.Raw] = true
	case hidden && v.Str != "":
		m.values[v.Str] = true
	case value.HoldsJSON(v.Str):
		m.learn(gjson.Parse(v.Str), false)
	default:
		for _, match := range m.member.FindAllStringSubmatch(v.Str, -1) {
			m.learn(gjson.Parse(match[2]), true)
		}
	}
}

// Text masks any text.
func (m *Mask) Text(text string) string {
	if m == nil {
		return text
	} else if value.HoldsJSON(text) {
		return string(m.JSON([]byte(text)))
	}
	return m.cutShort(m.echoes.Replace(m.member.ReplaceAllString(text, `${1}"`+Masked+`"`)))
}

// cutShort hides the start of a value in which an abridged text ends.
func (m *Mask) cutShort(text string) string {
	kept, abridged := strings.CutSuffix(text, "…")
	if !abridged {
		return text
	}
	longest := 0
	for v := range m.values {
		for n := min(len(v), len(kept)); n >= shortestEcho && n > longest; n-- {
			if strings.HasSuffix(kept, v[:n]) {
				longest = n
			}
		}
	}
	if longest == 0 {
		return text
	}
	return kept[:len(kept)-longest] + Masked + "…"
}

// JSON masks a valid value, and keeps it valid.
func (m *Mask) JSON(v jsontext.Value) jsontext.Value {
	if m == nil {
		return v
	}
	return m.append(nil, gjson.ParseBytes(v))
}

func (m *Mask) append(out []byte, v gjson.Result) []byte {
	if v.Type == gjson.String {
		return value.AppendQuoted(out, m.Text(v.Str))
	} else if v.Type == gjson.Number && len(v.Raw) >= shortestEcho && m.values[v.Raw] {
		return value.AppendQuoted(out, Masked)
	} else if v.Type != gjson.JSON {
		return append(out, v.Raw...)
	}
	brackets, limit := "[]", m.isLimit(v)
	if v.IsObject() {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for key, member := range v.ForEach {
		if v.IsObject() {
			out = append(value.AppendQuoted(out, m.echoes.Replace(key.Str)), ':')
		}
		// Bytes that are not text are stored in base64, where no value can be recognized.
		if m.names(key.Str) || limit && key.Str == "value" || key.Str == "base64" {
			out = append(value.AppendQuoted(out, Masked), ',')
		} else {
			out = append(m.append(out, member), ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), brackets[1])
}
