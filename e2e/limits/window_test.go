package limits_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"bridle/internal/run"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

// within refuses a request of more than so many tokens, as a server does, and any call that has lost its result.
func within(t *testing.T, tokens int, script Script) Script {
	return func(r Request) Reply {
		if len(r.Called) != len(r.Results) {
			t.Errorf("a request has %d calls and %d results", len(r.Called), len(r.Results))
		}
		if len(r.Body)/4 > tokens {
			return Reply{Status: http.StatusBadRequest, Text: "This model's maximum context length is exceeded."}
		}
		return script(r)
	}
}

func TestFiveHundredStepsAndFiveMegabytesFitASmallWindow(t *testing.T) {
	for name, setting := range map[string]string{"the window is configured": ", context_tokens: 32000", "it is learnt from refusals": ""} {
		t.Run(name, func(t *testing.T) {
			w := Start(t, `models: [{name: default, base_url: $MODEL, model: m`+setting+`}]`, `agents: [{name: support, tools: ["billing_*"], budget: {steps: 700}}]`)
			half := strings.Repeat("an ordinary line of the export\n", 85_000)
			w.Server.Read("lookup", LookupSchema, func(_ context.Context, call Arrival) (string, error) {
				if call.Arguments == `{"id":1}` {
					return half + "the vault code is 7F3A\n" + half, nil
				}
				return call.Arguments + strings.Repeat(" a detail", 100), nil
			})
			var mu sync.Mutex
			step, summaries := 0, 0
			w.Model.Plays("", within(t, 32_000, func(r Request) Reply {
				mu.Lock()
				defer mu.Unlock()
				switch {
				case r.Planning():
					return Plan(Step("billing_change", `"limits": [{"arg": "quote_id", "rule": "equals", "value": "q_first"}]`), Step("billing_lookup", `"max_calls": 500`))
				case strings.Contains(r.System, "summarising"):
					summaries++
					return Say("I have been looking things up.")
				}
				switch step++; {
				case step == 1:
					return Use("billing_change", `{"quote_id": "q_first"}`)
				case step < 500:
					return Use("billing_lookup", fmt.Sprintf(`{"id":%d}`, step-1))
				case step == 500: // all that it knows of the large result is what this request says
					return Use("read_result", `{"search": "vault code", "result": `+regexp.MustCompile(`Large result (\d+)`).FindStringSubmatch(string(r.Body))[1]+`}`)
				}
				return Say("%s", regexp.MustCompile(`code is \w+`).FindString(r.Last))
			}))

			task := w.Submit("support", "Find the vault code")
			w.Approve(task, run.KindPlan)
			Eventually(t, "half is done", func() bool { return len(w.Server.Calls()) > 250 })
			Equal(t, w.Ends(task, run.Completed).Answer, "code is 7F3A")
			last, n := w.Model.Last(), len(w.Model.Requests())
			Contains(t, string(last.Body), "Find the vault code", "A person approved this plan", "ok): billing_change", "I have been looking things up.")
			stored, err := w.Client.Raw(t.Context(), fmt.Sprintf("GET /tasks/%s/model-requests/%d", task.ID, n), "", nil)
			OK(t, err)
			Equal(t, string(stored), string(last.Body))
			refused := strings.Count(w.Story(task), `"overflow":true`)
			Equal(t, refused > 0, setting == "")
			t.Logf("%d requests, %d summaries, %d refused", n, summaries, refused)
		})
	}
}

func TestARequestThatCannotShrinkIsNotSentAgain(t *testing.T) {
	w := Start(t)
	w.Model.Plays("", within(t, 10, nil))
	Contains(t, w.Ends(w.Submit("main", "Hello"), run.FailedRun).Conclusion, "maximum context length")
	Equal(t, len(w.Model.Requests()), 1)
}

func withTools(t *testing.T, n int, agent string) *World {
	t.Helper()
	w := Empty(t)
	for i := range n - 3 {
		w.Server.Read(fmt.Sprint("report_", i), `{"type":"object","required":["account"],"properties":{
			"account":{"type":"string","description":"The id of the account that the report covers."},
			"since":{"type":"string","description":"The first day of the period, as YYYY-MM-DD."},
			"limit":{"type":"integer","description":"The most rows to return.","minimum":1}}}`, Returns("a report"))
	}
	w.Apply(Basics)
	w.Apply(agent)
	return w
}

func TestThePlanningRequestStaysSmallAndGivesNoAccess(t *testing.T) {
	for _, n := range []int{10, 100, 1000} {
		t.Run(fmt.Sprint(n, " tools"), func(t *testing.T) {
			w := withTools(t, n, `agents: [{name: support, tools: ["billing_*"]}]`)
			w.Model.Plays("", func(r Request) Reply {
				if len(r.Tools) > 0 && len(r.Results) == 0 {
					return Use("describe_tools", `{"query": "get a quote"}`)
				}
				return Plan(Step("billing_quote"))
			})
			w.Asked(w.Submit("support", "Quote me"), run.KindPlan)
			first := w.Model.Requests()[0]
			t.Logf("the planning request has %d bytes", len(first.Body))
			Equal(t, len(first.Body) < 128_000, true)
			Contains(t, first.System, "billing_quote", "billing_report_6")
			if n == 1000 {
				Equal(t, first.Tools, []string{"describe_tools"})
				Contains(t, w.Model.Last().Last, "billing_quote (read)", `"plan"`)
			} else {
				Equal(t, first.Tools, nil)
			}
			Equal(t, w.Server.Calls(), nil)
		})
	}
}

func TestALargeStandingGrantOffersWhatWasDescribed(t *testing.T) {
	w := withTools(t, 300, `agents: [{name: support, tools: ["billing_*"], preapproved: [read]}]`)
	w.Model.Replies(Use("describe_tools", `{"names": ["billing_report_200"]}`), Use("billing_report_200", `{"account": "a"}`), Say("Done."))
	w.Ends(w.Submit("support", "Report"), run.Completed)
	requests := w.Model.Requests()
	Equal(t, gjson.GetBytes(requests[0].Body, "tools.#").Int() < 10, true)
	Equal(t, slices.Contains(requests[1].Tools, "billing_report_200"), true)
	Equal(t, len(w.Server.Calls()), 1)
}
