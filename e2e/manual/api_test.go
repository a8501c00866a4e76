package manual_test

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridle/internal/client"
	"bridle/internal/run"
	"bridle/internal/scripted"
	. "bridle/internal/testkit"
	"bridle/internal/testkit/manual"
)

func TestEachCurlExampleSucceeds(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil && os.Getenv("CI") == "" {
		t.Skip("curl is not installed")
	}
	w := Empty(t)
	w.Server.Write("refund", `{"type":"object","properties":{"amount":{"type":"number"}}}`, Returns("{}"))
	w.Apply(Basics)
	w.Model.Replies(scripted.Say("Done."))
	w.Model.RepliesTo("You are planning.", Plan(Step("billing_refund", `"id": "refund"`)))
	finished := w.Ends(w.Submit("main", "Hello"), run.Completed)
	owner := w.NewUser("default")
	service := API[map[string]string](w.Person, "POST /users/"+owner.ID+"/tokens",
		client.Fields{"name": "shop", "service": client.Fields{"tenants": []string{"*"}, "roles": []string{"account_owner"}}})

	ran := 0
	for path, page := range manual.Pages(t) {
		for _, block := range page.Blocks("sh") {
			if !strings.Contains(block, "curl ") || !strings.Contains(block, "$BRIDLE_URL") {
				continue
			}
			ran++
			waiting := w.Asked(w.Submit("support", "Refund me"), run.KindPlan)
			shell := exec.CommandContext(t.Context(), "bash", "-euc", `curl() { command curl --fail-with-body --no-progress-meter "$@"; }`+"\n"+block)
			shell.Dir, shell.Env = t.TempDir(), []string{
				"PATH=" + os.Getenv("PATH"), "BRIDLE_URL=" + w.Client.URL, "BRIDLE_TOKEN=" + w.Client.Token, "SERVICE_TOKEN=" + service["token"],
				"USER_ID=" + owner.ID, "ID=" + finished.ID.String(), "APPROVAL=" + waiting.ID, "DIGEST=" + waiting.Digest,
			}
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s\n%s", path, err, block, output)
			}
		}
	}
	Equal(t, ran > 3, true)
}

var (
	// A call is written as `GET /path?key=`, and may be followed by its body as `{"key", "key"}`.
	call      = regexp.MustCompile("`(GET|PUT|POST|PATCH|DELETE) (/[^`?]*)(?:\\?([^`]*))?`(?:(?: with)?[ \n|]*`(\\{\"[^`]*)`)?")
	bodyKey   = regexp.MustCompile(`[{,] ?"(\w+)"`)
	parameter = regexp.MustCompile(`\{\w+\}|\b[A-Z]+\b`)
)

func TestEachCallThatIsNamedIsInTheAPI(t *testing.T) {
	description, err := Empty(t).Client.Raw(t.Context(), "GET /openapi.json", "", nil)
	OK(t, err)
	api, operations := gjson.ParseBytes(description), map[string]gjson.Result{}
	shape := func(method, path string) string {
		return strings.ToUpper(method) + " " + parameter.ReplaceAllString(strings.TrimPrefix(path, "/api/v1"), "{}")
	}
	for path, methods := range api.Get("paths").Map() {
		for method, operation := range methods.Map() {
			operations[shape(method, path)] = operation
		}
	}
	named := 0
	for path, page := range manual.Pages(t) {
		for _, found := range call.FindAllStringSubmatch(page.Prose(), -1) {
			named++
			operation, exists := operations[shape(found[1], found[2])]
			if !exists {
				t.Errorf("%s: there is no call %s", path, found[0])
				continue
			}
			query, _ := url.ParseQuery(found[3])
			for key := range query {
				if !operation.Get(`parameters.#(name=="` + key + `")`).Exists() {
					t.Errorf("%s: %s takes no parameter %s", path, found[0], key)
				}
			}
			body := api.Get(strings.ReplaceAll(strings.TrimPrefix(operation.Get(`requestBody.content.application/json.schema.$ref`).Str, "#/"), "/", "."))
			for _, key := range bodyKey.FindAllStringSubmatch(found[4], -1) {
				if !body.Get("properties." + key[1]).Exists() {
					t.Errorf("%s: the body of %s has no key %s", path, found[0], key[1])
				}
			}
		}
	}
	Equal(t, named > 50, true)
}

func TestEachAdminPageThatIsNamedIsInTheNavigation(t *testing.T) {
	status, admin := Empty(t).Page("/admin")
	Equal(t, status, http.StatusOK)
	var labels []string
	for _, found := range regexp.MustCompile(`<a href="/admin[^"]*"[^>]*>([^<]+)`).FindAllStringSubmatch(admin, -1) {
		labels = append(labels, strings.TrimSpace(found[1]))
	}
	for path, page := range manual.Pages(t) {
		for _, found := range regexp.MustCompile(`Admin(?:,| →)\s+\**([A-Z].{0,30})`).FindAllStringSubmatch(page.Prose(), -1) {
			if !slices.ContainsFunc(labels, func(label string) bool { return strings.HasPrefix(found[1], label) }) {
				t.Errorf("%s: there is no page %s", path, found[0])
			}
		}
	}
}

func TestTheSampleScenarioPasses(t *testing.T) {
	w := Empty(t)
	w.Server.Read("get_quote", QuoteSchema, Returns("{}"))
	w.Server.Write("refund", ChangeSchema, Returns("{}"))
	w.Apply(Basics)
	w.Apply(`{tools: [{source: billing/change, name: change_plan}, {source: billing/refund, name: refund}], agents: [{name: support, tenants: ["*"], tools: [billing_get_quote, change_plan, refund]}]}`)
	w.Model.Plays("", func(r scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(r.System, "You are a judge."):
			return scripted.Say(`{"reason": "It gives the date.", "pass": true}`)
		case r.Planning():
			return Plan(Step("billing_get_quote"), Step("change_plan"))
		case len(r.Called) == 0:
			return scripted.Use("billing_get_quote", `{"plan": "annual"}`)
		case len(r.Called) == 1:
			return scripted.Use("change_plan", `{"quote_id": "`+r.Result("billing_get_quote", "quote_id")+`"}`)
		}
		return scripted.Say("It starts on %s.", r.Result("change_plan", "starts"))
	})
	file := t.TempDir() + "/annual.yaml"
	OK(t, os.WriteFile(file, []byte(manual.Pages(t)[manual.Root+"/docs/scenarios.md"].Blocks("yaml")[0]), 0o600))
	output, _ := w.CLI("eval", file)
	Contains(t, output, "5 of 5 repeats passed")
}
