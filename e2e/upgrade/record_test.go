package upgrade_test

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"bridle/internal/client"
	"bridle/internal/deliver"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/internal/run"
	"bridle/internal/skill"
	. "bridle/internal/testkit"
	"bridle/internal/view"
)

var record = flag.String("record", "", "the name of a fixture to make in testdata, such as v1.0.0")

// Nothing in a fixture may run out, so approvals have a century.
var configuration = fmt.Sprintf(`
models: [{name: default, base_url: "http://model.invalid/v1", model: scripted, api_key: %s}]
servers: [{name: billing, url: "http://billing.invalid/mcp", trust_hints: true, headers: {X-Key: %s}}]
tools: [{source: billing/change, timeout: 5m}, {source: billing/refund, timeout: 5m, idempotent: true}]
collections: [{name: policies}]
destinations: [{name: crm, kind: webhook, url: "http://crm.invalid/hook", secret: %q, agents: ["*"]}]
agents:
  - {name: clerk, tenants: ["*"], instructions: You are a sample., tools: ["billing_*", write_file], skills: [greeting], knowledge: [policies], memory: true,
     approval: {expires_after: 36500d}}
`, modelKey, serverKey, webhookKey)

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("-record names no fixture to make")
	}
	o, data, database := newOutside(t), t.TempDir(), EmptyDatabase(t)
	node := Serve(t, o.env, "serve", "--data", data, "--database-url", database)
	known := leaveTasks(o, node.Person)
	node.End(syscall.SIGKILL)

	conn, err := pgx.Connect(t.Context(), database)
	OK(t, err)
	_, err = conn.Exec(t.Context(), "UPDATE memories SET expires_at = now() + '100 years'") // the API allows ten
	OK(t, errors.Join(err, conn.Close(t.Context())))

	folder := filepath.Join("testdata", *record)
	OK(t, errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)))
	o.command(t, "backup", "--data", data, "--database-url", database, filepath.Join(folder, backupFile))
	encoded, err := json.Marshal(known, json.Deterministic(true), jsontext.WithIndent("  "))
	OK(t, errors.Join(err, os.WriteFile(filepath.Join(folder, ledgerFile), append(encoded, '\n'), 0o644)))
}

// leaveTasks furnishes a server, and brings a task to each of the states.
func leaveTasks(o *outside, admin Person) ledger {
	t := admin.T
	o.down.Store(true)
	requester := furnish(admin)
	known := ledger{Token: requester.Client.Token, Tasks: map[string]*entry{}}
	for _, state := range []string{finished, planWaits, writeWaits, writeFlies, idempotentFlies} {
		task := requester.Submit("clerk", brief(state))
		known.Tasks[state] = &entry{ID: task.ID}
		if requester.Asked(task, run.KindPlan); state == planWaits {
			continue
		}
		requester.Approve(task, run.KindPlan)
		if requester.Asked(task, run.KindWrite); state == writeWaits {
			continue
		}
		o.hanging.Store(state != finished)
		requester.Approve(task, run.KindWrite)
		Eventually(t, "the write arrives", func() bool { return len(o.writes(state)) == 1 })
		if known.Tasks[state].Key = o.writes(state)[0]; state == finished {
			awaitDelivery(requester, requester.Ends(task, run.Completed), deliver.Undelivered)
		}
	}
	for state, e := range known.Tasks {
		e.Requests = o.requests(state)
	}
	return known
}

// furnish stores a skill, the configuration, a document, and a requester with a password, a token and a memory.
func furnish(admin Person) (requester Person) {
	t := admin.T
	files, err := skill.Collect(fstest.MapFS{
		"greeting/SKILL.md": {Data: []byte("---\nname: greeting\ndescription: A sample skill.\n---\nRead {baseDir}/notes.md.")},
		"greeting/notes.md": {Data: []byte(skillNotes)},
	})
	OK(t, err)
	OK(t, admin.Try("POST /skills", client.Fields{"source": "sample.zip", "archive": files.Zip()}))
	file := configuration
	if strings.HasSuffix(*earlier, "987ec50") { // there an agent serves every tenant by naming none
		file = strings.Replace(file, `tenants: ["*"], `, "", 1)
	}
	_, err = admin.Client.Raw(t.Context(), "PUT /config", "application/yaml", []byte(file))
	OK(t, err)

	link := API[people.Link](admin, "POST /invitations", client.Fields{"email": email, "tenant": "sample"})
	_, invitation, _ := strings.Cut(link.URL, "token=")
	Equal(t, visit(admin, "/password", url.Values{"token": {invitation}, "password": {password}}), http.StatusOK)
	requester = admin
	for _, user := range API[view.Page[identity.Person]](admin, "GET /users", nil).Items {
		if user.Email == email {
			requester.Client.Token = API[map[string]string](admin, "POST /users/"+user.ID+"/tokens", client.Fields{"name": "sample"})["token"]
		}
	}
	OK(t, requester.Try("POST /memory", client.Fields{"subject": "payment", "fact": fact}))
	_, err = admin.Client.Raw(t.Context(), "PUT /collections/policies/documents?name=policy.md&tenant=sample", "application/octet-stream", []byte(policy))
	OK(t, err)
	return requester
}
