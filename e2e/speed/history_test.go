// Package speed_test holds timings, as benchmarks. No test depends on one.
package speed_test

import (
	"fmt"
	"net/http"
	"testing"

	"bridle/internal/run"
	. "bridle/internal/testkit"
)

func TestMain(m *testing.M) { Main(m) }

// copyTask copies one task's rows under older ids. Its log is not copied: no list reads one.
const copyTask = `
WITH made AS (SELECT lpad(to_hex(n), 32, '0')::uuid AS id, n % 10 = 0 AS waits FROM generate_series($2::int, $3::int) n),
copied AS (
    INSERT INTO tasks SELECT r.* FROM tasks t, made, jsonb_populate_record(t, jsonb_build_object('id', made.id) ||
        CASE WHEN waits THEN '{}'::jsonb ELSE '{"status": "finished", "outcome": "completed", "open_approvals": 0, "wake_at": null}' END) r
    WHERE t.id = $1
)
INSERT INTO approvals SELECT r.* FROM approvals a, made, jsonb_populate_record(a, jsonb_build_object('task', made.id)) r WHERE a.task = $1 AND waits`

// BenchmarkHistory times lists for a person who has very many tasks, a tenth of them waiting.
func BenchmarkHistory(b *testing.B) {
	w := Alone(b)
	w.Apply(Basics)
	w.Model.Replies(Plan(Step("billing_quote")))
	task := w.Submit("support", "Quote me")
	plan := w.Asked(task, run.KindPlan)
	have := 0
	for _, size := range []int{1_000, 1_000_000} {
		w.SQL(copyTask, task.ID, have+1, size)
		w.SQL("VACUUM ANALYZE")
		have = size
		for _, page := range [][2]string{
			{"home", "/"}, {"task", "/tasks/" + task.ID.String()}, {"inbox", "/inbox/" + plan.ID},
			{"api-tasks", "/api/v1/tasks"}, {"api-approvals", "/api/v1/approvals"},
		} {
			b.Run(fmt.Sprint(size, "/", page[0]), func(b *testing.B) {
				for b.Loop() {
					status, _ := w.Page(page[1])
					Equal(b, status, http.StatusOK)
				}
			})
		}
	}
}
