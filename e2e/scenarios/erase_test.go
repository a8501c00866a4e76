package scenarios_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"bridle/internal/client"
	"bridle/internal/run"
	"bridle/internal/scenario"
	. "bridle/internal/testkit"
)

func TestAScenarioIsErasedWithItsTaskUnlessItWasCutLoose(t *testing.T) {
	w := start(t)
	customer := w.NewUser("acme", "account_owner")
	task := customer.Submit("support", "I am Erika Beispiel")
	customer.Approve(task, run.KindPlan)
	customer.Approve(task, run.KindWrite)
	customer.Ends(task, run.Completed)

	file := API[scenario.Capture](w.Person, "POST /tasks/"+task.ID.String()+"/scenario", nil).File
	loose := regexp.MustCompile(`(?m)^from_task:.*\n`).ReplaceAllString(strings.ReplaceAll(file, "Erika Beispiel", "a sample"), "")
	for _, file := range []string{file, loose} {
		_, err := w.Client.Raw(t.Context(), "PUT /scenarios", "application/yaml", []byte(file))
		OK(t, err)
	}
	report := evaluate(w.Person, client.Fields{"name": "I am Erika Beispiel"})
	passes(t, report)

	OK(t, w.Try("DELETE /tasks/"+task.ID.String(), nil))
	Refused(t, w.Try("GET /tasks/"+report.Scenarios[0].Repeats[0].Task.String(), nil), http.StatusNotFound)
	var left string
	OK(t, w.App.Pool.QueryRow(t.Context(), `
		SELECT string_agg(query_to_xml('SELECT * FROM ' || tablename, true, false, '')::text, '') || (SELECT string_agg(encode(scenario, 'escape'), '') FROM cases)
		FROM pg_tables WHERE schemaname = 'public'`).Scan(&left))
	Lacks(t, left, "Erika")
	Contains(t, left, "I am a sample", "An erased scenario")
	status, _ := w.Page("/scenarios/runs/" + report.ID.String())
	Equal(t, status, http.StatusOK)
}
