package adminpage

import (
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/web/site"
	"bridle/web/ui"
)

func toolFields(*spec.Config) []Field {
	return slices.Concat([]Field{
		NewField(Line, "name", "Name", "Leave empty for the usual name, SERVER_TOOL. Agents list their tools by name."),
		NewField(Prose, "description", "Description", "Empty keeps the server's."),
		NewField(Line, "effect", "Effect", "").Among(ui.Option{Label: "As its server is trusted"}, ui.Option{Value: "read", Label: "Read"}, ui.Option{Value: "write", Label: "Write"}),
		NewField(Prose, "result", "Reshape the result", "A jq expression over the server's result.").Like("{status, starts}").Monospaced(),
		NewField(YAML, "errors", "Reword errors", "The first rule whose text is in the error applies. With retryable: true, Bridle tries a read again.").
			Like("- match: ERR_422\n  say: \"APPROVAL_REQUIRED: needs sign-off\""),
	}, Grouped("Contract",
		NewField(YAML, "outbound", "Outbound", "A read whose arguments choose where it connects.").
			Among(ui.Option{Label: "If it takes an address"}, ui.Option{Value: "true", Label: "Yes"}, ui.Option{Value: "false", Label: "No"}),
		NewField(Flag, "idempotent", "The server honours the idempotency key", "A write whose reply was lost is then sent again. Otherwise a person must check whether it happened."),
		NewField(Line, "timeout", "Timeout", "").Like("1m"),
		NewField(Number, "rate_limit/calls", "Most calls", "Across all tasks and nodes. Empty is no limit."),
		NewField(Line, "rate_limit/per", "In any span of", "").Like("1m"),
		NewField(Names, "roles", "Roles", "The requester needs one of these."),
		NewField(YAML, "output", "Output schema", "Replaces the server's. {} accepts any result."),
	), Grouped("Arguments of another shape",
		NewField(YAML, "input", "Input schema", "The arguments that the model gives, if they are not the server's."),
		NewField(Prose, "arguments", "Reshape the arguments", "A jq expression that gives the server's arguments.").Like("{filter: {status}}").Monospaced(),
	), Grouped("Its own credentials",
		NewField(Pairs, "headers", "Headers", "Sent instead of the server's, for this tool only. Stored encrypted.").Like("Authorization=Bearer …"),
		NewField(Pairs, "env", "Environment", "Added to the server's variables, in a separate process for this tool. Stored encrypted."),
	), ApprovalFields("Stricter approval"))
}

// argumentKeys are the keys of a tool that its rows edit. The last four are also a row's modes.
var argumentKeys = []string{"rename", "describe", "defaults", "fixed", "bind", "hide"}

var argumentModes = []ui.Option{
	{Label: "The model gives it"}, {Value: "defaults", Label: "The model may give it, else"},
	{Value: "fixed", Label: "Fixed to"}, {Value: "bind", Label: "Bound to"}, {Value: "hide", Label: "Hidden, never sent"},
}

// An argumentRow is all that an adapter says of one argument.
type argumentRow struct {
	name, mode, given, rename, describe string
	problem                             string
	// inner marks a member of an argument, which can only be fixed, bound or hidden.
	inner bool
}

func (r *argumentRow) modes() []ui.Option {
	return slices.DeleteFunc(slices.Clone(argumentModes), func(o ui.Option) bool { return r.inner && o.Value == "defaults" })
}

func (r *argumentRow) control(part string) string { return "argument-" + part + "-" + r.name }

func loadRows(item value.Object, source *tool.Tool) (rows []argumentRow) {
	var names, hidden []string
	if source != nil {
		names = slices.Concat(source.Adapter.Declared(), source.BodyKeys())
	}
	for _, name := range value.ArrayOf(item["hide"]) {
		hidden = append(hidden, asTyped(name, true))
	}
	for _, key := range argumentKeys {
		names = append(names, value.Keys(value.ObjectOf(item[key]))...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(names, hidden...)))) {
		row := argumentRow{name: name, inner: source != nil && source.Adapter.IsInner(name)}
		row.rename = value.TextOf(value.ObjectOf(item["rename"])[name])
		row.describe = value.TextOf(value.ObjectOf(item["describe"])[name])
		for _, mode := range []string{"defaults", "fixed", "bind"} {
			if given, ok := value.ObjectOf(item[mode])[name]; ok {
				row.mode, row.given = mode, asTyped(given, mode == "bind")
			}
		}
		if slices.Contains(hidden, name) {
			row.mode = "hide"
		}
		rows = append(rows, row)
	}
	return rows
}

// asTyped writes a value as JSON, but a text without quotes where it reads back as itself.
func asTyped(v value.Value, always bool) string {
	if text, ok := v.(string); ok && (always || value.Equal(value.OfText(text), text) && text == strings.TrimSpace(text) && !strings.ContainsAny(text, "\r\n")) {
		return text
	}
	return string(value.Encode(v))
}

// read leaves a row as it is stored if the form did not have it: the server may have listed it since.
func (r *argumentRow) read(c echo.Context) {
	if !c.Request().PostForm.Has(r.control("mode")) {
		return
	}
	for part, text := range map[string]*string{"mode": &r.mode, "value": &r.given, "name": &r.rename, "description": &r.describe} {
		if typed := site.AsSent(c.FormValue(r.control(part))); typed != site.AsSent(*text) {
			*text = strings.TrimSpace(typed)
		}
	}
}

// store writes into the item the parts of the row that differ from what was opened.
func (r *argumentRow) store(item value.Object, opened argumentRow, source *tool.Tool) {
	if r.mode != opened.mode || r.given != opened.given {
		for _, key := range []string{"defaults", "fixed", "bind"} {
			put(item, value.Path{key, r.name}, nil)
		}
		hidden := slices.DeleteFunc(value.ArrayOf(item["hide"]), func(name value.Value) bool { return name == r.name })
		switch r.mode {
		case "hide":
			hidden = append(hidden, r.name)
		case "bind":
			put(item, value.Path{r.mode, r.name}, r.given)
		case "defaults", "fixed":
			put(item, value.Path{r.mode, r.name}, true) // put takes null for no value
			value.ObjectOf(item[r.mode])[r.name] = r.value(source)
		}
		item["hide"] = hidden
	}
	for key, text := range map[string]string{"rename": r.rename, "describe": r.describe} {
		if text != "" && (r.mode == "" || r.mode == "defaults") {
			put(item, value.Path{key, r.name}, text)
		} else if *r != opened {
			put(item, value.Path{key, r.name}, nil)
		}
	}
}

// value reads what was typed as JSON, unless the argument takes it only as a text: 8143 for an id, say.
func (r *argumentRow) value(source *tool.Tool) value.Value {
	given := value.OfText(r.given)
	if source != nil && source.Usable() {
		if field, _ := source.SourceField(r.name); field.Check(given) != nil && field.Check(r.given) == nil {
			return r.given
		}
	}
	return given
}
