package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/tool"
	"bridle/internal/tool/jq"
	"bridle/internal/tool/schema"
	"bridle/internal/value"
)

// argumentField is the field that says something of one argument, whose name can hold a slash.
func argumentField(field, argument string) string {
	return field + string(jsontext.Pointer("").AppendToken(argument))
}

type use struct{ field, argument string }

// uses lists what the adapter says of each argument.
func (t *Tool) uses() (uses []use) {
	add := func(field string, arguments []string) {
		for _, argument := range arguments {
			uses = append(uses, use{field, argument})
		}
	}
	add("bind", value.Keys(t.Bind))
	add("fixed", value.Keys(t.Fixed))
	add("hide", slices.Compact(slices.Sorted(slices.Values(t.Hide))))
	add("defaults", value.Keys(t.Defaults))
	add("rename", value.Keys(t.Rename))
	add("describe", value.Keys(t.Describe))
	return uses
}

func (u use) withholds() bool { return u.field == "bind" || u.field == "fixed" || u.field == "hide" }

func (u use) pointer() string { return argumentField(u.field, u.argument) }

// given returns the value that the adapter gives the argument, if the use gives one.
func (t *Tool) given(u use) jsontext.Value {
	return map[string]jsontext.Value{"fixed": t.Fixed[u.argument], "defaults": t.Defaults[u.argument]}[u.field]
}

// checkMappings checks what can be checked without the server's tool.
func (t *Tool) checkMappings(c checker) {
	for _, expression := range [][2]string{{"arguments", t.Arguments}, {"result", t.Result}} {
		if _, err := jq.Compile(expression[1]); err != nil && expression[1] != "" {
			c.fail(expression[0], "this is not valid jq: %v", err)
		}
	}
	checkSchema(c, "input", t.Input)
	checkSchema(c, "output", t.Output)
	c.need(t.Input == nil || len(t.Rename)+len(t.Describe) == 0, "input", "this schema names and describes the arguments, so leave out rename and describe")
	withheld := map[string]string{}
	for _, u := range t.uses() {
		if earlier := withheld[u.argument]; earlier != "" {
			c.fail(u.pointer(), "%q is also under %s, so the model never sees it", u.argument, earlier)
		} else if u.withholds() {
			withheld[u.argument] = u.field
		}
		if _, err := value.Parse(t.given(u)); err != nil && t.given(u) != nil {
			c.fail(u.pointer(), "%v", err)
		}
		c.need(u.field != "bind" || t.Bind[u.argument].Valid(), u.pointer(), "give one of %s", tool.BindingForms)
		c.need(u.field != "rename" || tool.ValidParameter(t.Rename[u.argument]) && !strings.Contains(t.Rename[u.argument], "."),
			u.pointer(), "give a name of up to 64 letters, digits, _ and -")
	}
	for i, rule := range t.Errors {
		c.need(strings.TrimSpace(rule.Match) != "", fmt.Sprintf("errors/%d/match", i), "give a text that the server's error holds")
	}
}

func checkSchema(c checker, field string, raw jsontext.Value) {
	if raw == nil {
		return
	}
	_, err := compileSchema(raw)
	if err == nil {
		_, err = schema.Read(raw)
	}
	if err != nil {
		c.fail(field, "this is not a usable JSON Schema: %v", err)
	}
}

// checkArguments checks the adapter against the source's parameters. With jq, a name may be one that only the expression reads.
func (t *Tool) checkArguments(source *tool.Tool, fail func(field, format string, args ...any)) {
	declared := source.Adapter.Declared()
	shown := map[string]bool{}
	uses := t.uses()
	for _, name := range declared {
		shown[name] = !slices.ContainsFunc(uses, func(u use) bool { return u.argument == name && (u.withholds() || u.field == "rename") })
	}
	for _, u := range uses {
		field, known := source.SourceField(u.argument)
		if u.field == "rename" || u.field == "describe" {
			known = slices.Contains(declared, u.argument)
		} else if t.Arguments != "" && (u.field == "defaults" || !known && u.field != "hide") {
			continue
		} else if u.field == "defaults" && source.Adapter.IsInner(u.argument) {
			fail(u.pointer(), "a member of an argument can be fixed, bound or hidden, and has no default")
		}
		given, _ := value.Parse(t.given(u)) // checkMappings reports it
		switch {
		case !known:
			fail(u.pointer(), "the tool has no such argument; it has: %s", value.Cut(strings.Join(declared, ", "), 300))
		case u.field == "hide" && field.Required:
			fail(u.pointer(), "the server requires %q, so fix or bind it instead", u.argument)
		case u.field == "rename" && shown[t.Rename[u.argument]]:
			fail(u.pointer(), "another argument is named %q", t.Rename[u.argument])
		case u.field == "rename":
			shown[t.Rename[u.argument]] = true
		case t.given(u) != nil && field.Check(given) != nil:
			fail(u.pointer(), "the server's schema refuses this value: %v", field.Check(given))
		}
	}
}
