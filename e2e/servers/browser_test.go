package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bridle/internal/admin"
	"bridle/internal/run"
	. "bridle/internal/testkit"
	"bridle/internal/testkit/browser"
)

func openAsAdmin(w *World) *browser.Browser {
	token, err := w.App.People.SetupToken(w.T.Context())
	OK(w.T, err)
	b := browser.Open(w.T, w.Client.URL+"/setup?token="+token)
	b.Fill("Email", "owner@example.com")
	b.Fill("Password", "a long password")
	b.Click("Create account")
	b.Sees("Inbox")
	return b
}

func TestImportSignInAndReviewInABrowser(t *testing.T) {
	w := Empty(t)
	newAuthority(w, "{grant: shared}")
	b := openAsAdmin(w)
	b.Go(w.Client.URL + "/admin/servers")
	b.Click("Import")
	b.Fill("Settings", "{\n\"a\": {}\n\"b\": {}}")
	b.Click("Preview")
	b.Sees("Line 3: a comma")
	b.Fill("Settings", fmt.Sprintf(`{"inputs": [{"id": "key", "description": "The wiki's key"}], "servers": {
		"Team Wiki": {"url": %q, "headers": {"X-Key": "${input:key}", "X-Team": "${TEAM}"}, "autoApprove": ["change"]},
		"broken": {"command": "sh", "args": ["-c", "echo no such module >&2; exit 1"]}, "chat": {"type": "ws"}}}`, w.Server.URL))
	b.Click("Preview")
	b.Sees("The wiki's key", "No effect here: autoApprove", "none of stdio, http and sse")
	b.Fill("key", "sample-key")
	b.Screenshot("servers import")
	b.ClickIn("Values", "Import")
	b.Sees("Import more", "the program ended (exit status 1)")
	b.Click("Team_Wiki")
	b.Fill("TEAM", "blue")
	b.Click("Use these values")
	b.Sees("Connected", "3 tools")

	b.Go(w.Client.URL + "/admin/servers/edit?key=billing")
	b.Click("Sign in")
	b.Sees("Signed in", "3 tools")
	reword(w, "quote", "The test tool quote.\u200b "+poison)
	w.Server.MCP.DeleteTools("lookup")
	b.Click("Check now")
	b.Sees("2 changes to review", poison)
	b.Screenshot("servers changes")
	b.ClickIn("Reworded", "Accept")
	b.Sees("1 change to review")
	b.Go(w.Client.URL + "/admin/servers")
	b.Screenshot("servers")
	b.Click("broken")
	b.Sees("no such module")
}

// The folder holds the programs of npm's @modelcontextprotocol/server-everything, -filesystem and -memory, and @eslint/mcp.
func TestPublishedServersInABrowser(t *testing.T) {
	programs := os.Getenv("BRIDLE_TEST_MCP_SERVERS")
	if programs == "" {
		t.Skip("BRIDLE_TEST_MCP_SERVERS is not set")
	}
	w, folder := Start(t, `agents: [{name: all, description: d, instructions: i, tools: ["*"]}]`), t.TempDir()
	script, pid := filepath.Join(folder, "a.js"), filepath.Join(folder, "pid")
	OK(t, os.WriteFile(script, []byte("let unused = 1\n"), 0o600))
	OK(t, os.WriteFile(filepath.Join(folder, "eslint.config.mjs"), []byte(`export default [{rules: {"no-unused-vars": "error"}}]`), 0o600))
	b := openAsAdmin(w)
	for name, line := range map[string]string{
		"everything": "echo $$ >" + pid + "; exec $0/mcp-server-everything", "files": "exec $0/mcp-server-filesystem " + folder,
		"memory": "MEMORY_FILE_PATH=" + folder + "/memory.jsonl exec $0/mcp-server-memory", "eslint": "cd " + folder + "; exec $0/mcp",
	} {
		b.Go(w.Client.URL + "/admin/servers/new")
		b.Fill("Name", name)
		b.Fill("Believe the server when it says that a tool only reads", "true")
		b.Fill("Command", "sh")
		b.Fill("Arguments", "-c\n"+line+"\n"+programs)
		b.Click("Save")
		b.Sees("Saved.", "Connected")
		t.Logf("%+v", status(w, name))
	}
	call := func(tool, arguments string) string {
		task := start(w, w.Person, "all", tool, arguments)
		for task = w.Wait(task); task.Status != run.Finished; task = w.Wait(task) {
			if asked := task.Approvals[0]; asked.Kind == run.KindQuestion {
				t.Log(asked.Text)
				w.Decide(asked, run.Answer, "name: Ada\ncheck: yes")
			} else {
				w.Approve(task, run.KindWrite)
			}
		}
		return w.Model.Last().Last
	}
	Contains(t, call("files_read_text_file", fmt.Sprintf(`{"path": %q}`, script)), "let unused")
	call("memory_create_entities", `{"entities": [{"name": "Bridle", "entityType": "program", "observations": ["asks first"]}]}`)
	Contains(t, call("memory_read_graph", `{}`), "asks first")
	Contains(t, call("eslint_lint-files", fmt.Sprintf(`{"filePaths": [%q]}`, script)), "no-unused-vars")
	Contains(t, call("everything_get-tiny-image", `{}`), "image content (image/png)")
	Contains(t, call("everything_get-structured-content", `{"location": "Chicago"}`), `"temperature"`)
	Contains(t, call("everything_mcp_read_resource", `{"uri": "demo://resource/dynamic/text/1"}`), "Resource 1")
	Contains(t, call("everything_trigger-elicitation-request", `{}`), "Ada")
	Contains(t, call("everything_simulate-research-query", `{"topic": "bits"}`), "Research Report: bits")

	task := start(w, w.Person, "all", "everything_trigger-long-running-operation", `{"duration": 4, "steps": 4}`)
	Eventually(t, "progress shows", func() bool { return strings.Contains(fmt.Sprint(w.App.Hub.Streaming(task.ID)), "%") })
	written, err := os.ReadFile(pid)
	OK(t, err)
	child, _ := strconv.Atoi(strings.TrimSpace(string(written)))
	OK(t, syscall.Kill(child, syscall.SIGKILL))
	w.Ends(task, run.Completed)
	Contains(t, w.Story(task), "the program ended (signal: killed)", "Long running operation completed")
	Equal(t, status(w, "everything").State, admin.Connected)
	b.Go(w.Client.URL + "/admin/servers/edit?key=everything")
	b.Sees("Last error", "signal: killed")
	b.Screenshot("servers recovered")
}
