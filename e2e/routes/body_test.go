package routes_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/value"
)

// described makes bodies that pass the API's schemas, so that a call gets as far as its authorization.
type described struct {
	openAPI gjson.Result
	// texts holds the values of members that must point at someone else's things.
	texts map[string]string
}

var parameter = regexp.MustCompile(`:(\w+)`)

func (d described) body(method, path string) string {
	path = parameter.ReplaceAllString(strings.TrimPrefix(path, "/api/v1"), "{$1}")
	content := d.openAPI.Get("paths").Map()[path].Get(strings.ToLower(method) + ".requestBody.content").Map()
	if schema := content["application/json"].Get("schema"); schema.Exists() {
		return string(value.Encode(d.sample("", schema)))
	} else if len(content) > 0 {
		return "agents: []"
	}
	return ""
}

func (d described) sample(name string, schema gjson.Result) value.Value {
	if ref := schema.Map()["$ref"]; ref.Exists() {
		schema = d.openAPI.Get("components.schemas").Map()[ref.Str[strings.LastIndex(ref.Str, "/")+1:]]
	}
	switch kind := schema.Get("type").Raw; {
	case schema.Get("enum").Exists():
		return schema.Get("enum.0").Str
	case strings.Contains(kind, "string"):
		return cmp.Or(d.texts[name], "x")
	case strings.Contains(kind, "array"):
		return value.Array{d.sample(name, schema.Get("items"))}
	case strings.Contains(kind, "boolean"):
		return true
	case strings.Contains(kind, "integer"), strings.Contains(kind, "number"):
		return 1
	}
	object := value.Object{}
	for member, inner := range schema.Get("properties").Map() {
		if d.texts[member] != "" || slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == member }) {
			object[member] = d.sample(member, inner)
		}
	}
	return object
}
