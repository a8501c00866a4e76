package servers_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridle/internal/admin"
	"bridle/internal/client"
	. "bridle/internal/testkit"
)

func TestAnImportedServerWaitsForItsValuesAndKeepsThemSecret(t *testing.T) {
	w := Empty(t)
	w.Apply(`models: [{name: default, base_url: $MODEL, model: scripted}]`)
	text := fmt.Sprintf(`"billing": {"url": "%s?key=${KEY}", "headers": {"X-Token": "${input:token}"}}, "bad": {"url": "not an address"}`, w.Server.URL)
	request := client.Fields{"text": text, "variables": client.Fields{"KEY": "sample-key-1"}}
	Refused(t, w.NewUser("acme", "admin").Try("POST /servers/import", request), http.StatusForbidden)
	items := API[admin.ServersImported](w.Person, "POST /servers/import", request).Items
	Equal(t, items[0].Needs, []string{"input:token"})
	Equal(t, status(w, "billing").State, admin.NeedsValues)
	Contains(t, items[1].Rejected, "http://")

	OK(t, w.Try("POST /servers/billing/variables", client.Fields{"variables": client.Fields{"input:token": "sample-token-2"}}))
	Contains(t, API[admin.ServersImported](w.Person, "POST /servers/import", request).Items[0].Rejected, "has this name already")
	w.Apply(`{tools: [{source: billing/quote, effect: read}], agents: [{name: support, description: d, instructions: i, tools: ["billing_*"]}]}`)
	use(w, w.Person, "support", "billing_quote", `{"plan":"a"}`)
	Equal(t, w.Server.Calls()[0].Header.Get("X-Token"), "sample-token-2")

	export, err := w.Client.Raw(t.Context(), "GET /config", "", nil)
	OK(t, err)
	_, page := w.Page("/admin/servers/edit?key=billing")
	Lacks(t, string(export)+page, "sample-key-1", "sample-token-2")
	w.Apply(string(export))
	Equal(t, status(w, "billing").State, admin.Connected)
}

func TestTheImportCommand(t *testing.T) {
	w := Empty(t)
	file := filepath.Join(t.TempDir(), "mcp.json")
	OK(t, os.WriteFile(file, []byte(`{"mcpServers": {"Team Billing": {"url": "${URL}", "headers": {"A": "${B}"}}}}`), 0o600))
	output, exit := Person{T: t}.CLI("servers", "import", file, "--dry-run", "--json", "--var", "B=a,b;c=d")
	Equal(t, exit, 0)
	Equal(t, strings.Join(strings.Fields(output), ""), `{"servers":{"TeamBilling":{"transport":"auto","url":"${URL}","headers":{"A":"a,b;c=d"},"needs":["URL"]}}}`)
	output, _ = w.CLI("servers", "import", file, "--var", "B=b", "--var", "URL="+w.Server.URL)
	Equal(t, output, "Team_Billing has 3 tools, each a write until you say otherwise under Admin, Tools\n")

	OK(t, os.WriteFile(file, []byte("{\n'a'}"), 0o600))
	output, exit = Person{T: t}.CLI("servers", "import", file, "--dry-run", "--json")
	Equal(t, exit, 1)
	Contains(t, output, `"line": 2`)
}
