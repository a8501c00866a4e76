package core_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridle/internal/run"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

func export(t *testing.T, w *World) string {
	t.Helper()
	file, err := w.Client.Raw(t.Context(), "GET /config", "", nil)
	OK(t, err)
	return string(file)
}

func TestInvalidConfigurationNamesTheLineAndChangesNothing(t *testing.T) {
	w := Start(t)
	before := export(t, w)
	const valid = "models:\n  - {name: second, base_url: http://127.0.0.1:1/v1, model: m}\n"
	for file, want := range map[string]string{
		"agents:\n  - name: a\n    toolz: [x]":                            "line 5, agents[0].toolz: unknown key",
		"agents:\n  - name: a\n    tools:\n      - billing_qoute":         `line 6, agents[0].tools[0]: there is no tool named "billing_qoute"`,
		"agents:\n  - name: a\n    budget: {steps: many}":                 "line 5, agents[0].budget.steps: expected a whole number",
		"agents:\n  - name: a\n    preapproved: [write]":                  "line 5, agents[0].preapproved[0]: only read and local",
		"agents:\n  - name: a\n  - name: a":                               `line 5, agents[1].name: "a" is named twice`,
		"agents:\n  - {name: a, stages: [b]}\n  - {name: b, stages: [a]}": "makes a cycle",
		"tools:\n  - source: billing/quote\n    timeout: 20":              "line 5, tools[0].timeout: \"20\" is not a length of time",
		"tools:\n  - source: billing/quote\n    result: '{'":              "line 5, tools[0].result: this is not valid jq",
		"agents:\n  - name: a\n   instructions: [":                        "line 5",
	} {
		Contains(t, Refused(t, w.TryApply(valid+file), http.StatusUnprocessableEntity), want)
	}
	Equal(t, export(t, w), before)
}

func TestAKeyIsEncryptedKeptByAnExportAndNeverSentElsewhere(t *testing.T) {
	w := Start(t, `models: [{name: default, base_url: $MODEL, model: m, api_key: sk-very-secret}]`)
	w.Model.Replies(done)
	exported := export(t, w)
	_, page := w.Page("/admin/models/edit?key=default")
	var stored string
	OK(t, w.App.Pool.QueryRow(t.Context(), `SELECT string_agg(encode(snapshot || secrets, 'escape'), '') || (SELECT string_agg(detail, '') FROM audit) FROM revisions, head`).Scan(&stored))
	Lacks(t, exported+page+stored, "sk-very-secret")

	w.Apply("\uFEFF" + strings.ReplaceAll(exported, "\n", "\r\n"))
	w.Ends(w.Submit("main", "Hello"), run.Completed)
	Equal(t, w.Model.Last().Header.Get("Authorization"), "Bearer sk-very-secret")

	w.Apply(`models: [{name: default, base_url: $MODEL/other, model: m}]`)
	w.Ends(w.Submit("main", "Hello"), run.Completed)
	Equal(t, w.Model.Last().Header.Get("Authorization"), "")
}

func TestAFormKeepsWhatWasTypedAndWhatItDoesNotShow(t *testing.T) {
	w := Start(t, `models: [{name: default, base_url: $MODEL, model: m, api_key: sk-very-secret}]`)
	form := url.Values{"key": {"default"}, "name": {"default"}, "base_url": {w.Model.URL}, "model": {"typed <b>"}, "idle_timeout": {"soon"}}
	status, page := w.Form("/admin/models", form)
	Equal(t, status, http.StatusUnprocessableEntity)
	Contains(t, page, "typed &lt;b&gt;", "is not a length of time")

	form.Set("idle_timeout", "30s")
	_, page = w.Form("/admin/models", form)
	Contains(t, page, "Saved.", "Stored. Leave empty to keep it")
}

func TestTheClientCommands(t *testing.T) {
	w := Start(t)
	w.Model.Replies(Say("Hello \x1b[2J there"), Use("decline", `{"reason": "No."}`))
	file := filepath.Join(t.TempDir(), "agents.yaml")
	OK(t, os.WriteFile(file, []byte("agents:\n  - name: greeter\n    instructions: |\n      Be kind.\n      Be brief.\n"), 0o600))

	output, status := w.CLI("apply", file)
	Equal(t, status, 0)
	Contains(t, output, "applied")
	output, _ = w.CLI("export")
	Contains(t, output, "name: greeter", "      Be brief.")
	output, status = w.CLI("run", "--agent", "greeter", "Greet me")
	Equal(t, status, 0)
	Contains(t, output, "Hello \uFFFD[2J there", "Outcome: completed.")
	_, status = w.CLI("run", "Again")
	Equal(t, status, 1)
}

func TestRunPrintsALinkThatOpensWhenTheAddressEndsInASlash(t *testing.T) {
	w := Start(t)
	w.Model.Replies(Say("Hello."))
	output, status := w.CLI("run", "--url", w.Client.URL+"/", "Greet me")
	Equal(t, status, 0)
	Contains(t, output, "Task "+w.Client.URL+"/tasks/")
}
