package core_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"bridle/internal/run"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

func TestG2ARefusalSaysWhatToDoNext(t *testing.T) {
	w := Start(t)
	w.Model.Replies(
		Plan(Step("billing_quote", `"max_calls": 1`, `"limits": [{"arg": "plan", "rule": "under", "value": "plans/public"}]`)),
		Use("billing_lookup", `{"id": 1}`).
			And("nonsense", `{}`).
			And("billing_quote", `{"plan": 7}`).
			And("billing_quote", `{"plan": "plans/public/a", "plan": "plans/secret"}`).
			And("billing_quote", `{"plan": "plans/public/../secret"}`).
			And("billing_quote", `{"plan": "plans/public/a"}`).
			And("billing_quote", `{"plan": "plans/public/b"}`),
		done)

	task := w.Submit("support", "Quote me")
	w.Approve(task, run.KindPlan)
	w.Ends(task, run.Completed)
	Equal(t, w.Server.Ledger(), []string{`quote {"plan":"plans/public/a"}`})
	for i, start := range []string{"NOT_IN_PLAN", "UNKNOWN_TOOL", "INVALID_ARGUMENTS", "INVALID_ARGUMENTS", "OUTSIDE_LIMITS", `{"quote_id"`, "CALL_LIMIT"} {
		Contains(t, w.Model.Last().Results[i], start)
	}
}

func TestReadsInOneReplyRunSideBySide(t *testing.T) {
	w := Start(t)
	var all sync.WaitGroup
	all.Add(3)
	w.Server.Read("lookup", LookupSchema, func(_ context.Context, call Arrival) (string, error) {
		all.Done()
		all.Wait() // none returns until all have arrived
		return call.Arguments, nil
	})
	w.Model.Replies(Plan(Step("billing_lookup")), Use("billing_lookup", `{"id":1}`).And("billing_lookup", `{"id":2}`).And("billing_lookup", `{"id":3}`), done)

	task := w.Submit("support", "Look")
	w.Approve(task, run.KindPlan)
	w.Ends(task, run.Completed)
	Equal(t, w.Model.Last().Results, []string{`{"id":1}`, `{"id":2}`, `{"id":3}`})
}

func hang(ctx context.Context, _ Arrival) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func TestG5ATimedOutWriteGoesToAPersonAndAReadToTheModel(t *testing.T) {
	w := Start(t, `tools: [{source: billing/quote, timeout: 300ms}, {source: billing/change, timeout: 300ms}]`)
	release := make(chan struct{})
	defer close(release)
	stall := func(context.Context, Arrival) (string, error) { <-release; return "late", nil }
	w.Server.Read("quote", QuoteSchema, stall)
	w.Server.Write("change", ChangeSchema, stall)
	w.Model.Replies(Plan(Step("billing_quote"), Step("billing_change")), getQuote, change, done)

	task := w.Submit("support", "Switch me")
	w.Approve(task, run.KindPlan)
	w.Approve(task, run.KindWrite)
	Contains(t, w.Model.Last().Last, "TIMEOUT")
	w.Decide(w.Asked(task, run.KindUnknown), run.Happened, "")
	Contains(t, w.Ends(task, run.Completed).Conclusion, "Write made")
	Equal(t, len(w.Server.Ledger()), 2)
}

func TestAnUnreachableServerShowsItsCauseAndTheRestWorks(t *testing.T) {
	w := Start(t, `servers: [{name: missing, command: /no/such/program}]`)
	_, page := w.Page("/admin/servers")
	Contains(t, page, "Unreachable", "no such file", "Connected")
	Eventually(t, "the node is ready", func() bool { status, _ := w.Page("/readyz"); return status == http.StatusOK })

	w.Model.Replies(Plan(Step("billing_quote", `"required": true`)), getQuote, done)
	task := w.Submit("support", "Quote me")
	plan := w.Asked(task, run.KindPlan)
	w.Server.HTTP.CloseClientConnections()
	w.Server.HTTP.Close()
	w.Decide(plan, run.Approve, "")
	Equal(t, w.Ends(task, run.FailedRun).Account.Boundary, "mcp_server")
	_, page = w.Page("/tasks/" + task.ID.String())
	Contains(t, page, "connection refused")
}

func TestG7OddBytesWedgeNothingAndRequestsAreKeptExactly(t *testing.T) {
	w := Start(t)
	w.Server.Read("lookup", LookupSchema, func(_ context.Context, call Arrival) (string, error) {
		return call.Arguments + "\x00 \xff é <b> \u2028" + strings.Repeat("é\"long\" ", 50), nil
	})
	raw := func(delta string) Reply {
		return Reply{Stream: `data: {"choices":[{"delta":` + delta + `,"finish_reason":"stop"}]}` + "\n\n"}
	}
	w.Model.Replies(
		Say(`{"summary": "nul \u0000", "steps": [%s]}`, Step("billing_lookup")),
		Use("billing_lookup", `{"id": `),
		raw(`{"tool_calls":[{"id":"a\u0000","function":{"name":"billing_lookup","arguments":"{\"id\":\"`+"\xff"+`\"}"}}]}`),
		Use("billing_lookup", `{"id": 1e999999999}`).And("billing_lookup", `{"id": 1}`).And("billing_lookup", `{"id": 1}`),
		Use("billing_lookup", `{"id": 2}`),
		raw(`{"content":"done \u0000 `+"\xfe"+`"}`))

	task := w.Submit("support", "Look \x00 here")
	plan := w.Asked(task, run.KindPlan)
	w.Restart()
	w.Decide(plan, run.Approve, "")
	Contains(t, w.Ends(task, run.Completed).Conclusion, "done \x00 \uFFFD")
	for i, request := range w.Model.Requests() {
		stored, err := w.Client.Raw(t.Context(), fmt.Sprintf("GET /tasks/%s/model-requests/%d", task.ID, i+1), "", nil)
		OK(t, err)
		Equal(t, string(stored), string(request.Body))
	}
	for _, path := range []string{"/", "/tasks/" + task.ID.String(), "/tasks/" + task.ID.String() + "/trace"} {
		status, _ := w.Page(path)
		Equal(t, status, http.StatusOK)
	}
}

func TestAChildServerGetsOnlyItsOwnEnvironmentAndItsSecretsAreScrubbed(t *testing.T) {
	w := Start(t, fmt.Sprintf(`
servers: [{name: child, command: %q, env: {%s: 1, REGION: eu-west, API_TOKEN: very-secret-1234}, trust_hints: true}]
agents: [{name: support, tools: ["child_*"], preapproved: [read]}]`, os.Args[0], stdioSwitch))
	w.Model.Replies(Use("child_env", `{}`), done)

	task := w.Ends(w.Submit("support", "Show me"), run.Completed)
	Contains(t, w.Model.Last().Last, "REGION=eu-west", "API_TOKEN=[redacted]")
	Lacks(t, w.Model.Last().Last, parentVariable)
	Lacks(t, w.Story(task), "very-secret-1234")
}
