package traces_test

import (
	"os"
	"testing"
	"time"

	. "bridle/internal/testkit"
)

// BRIDLE_TEST_TASKS=1000000 go test ./e2e/traces -run AtScale -v
func TestSearchAtScale(t *testing.T) {
	n := os.Getenv("BRIDLE_TEST_TASKS")
	if n == "" {
		t.Skip("BRIDLE_TEST_TASKS is not set")
	}
	w := Start(t, reader)
	wanted := look(w, w.Person, "The needle", done)
	finds(w.Person, tasks(wanted))
	// Sample rows, older than the real one, with no logs behind them.
	w.SQL(`INSERT INTO tasks (id, tenant, requester, requester_name, agent, title, trial, status, outcome, boundary, viewers, open_approvals, epoch, created_at, updated_at)
		SELECT lpad(to_hex(i), 32, '0')::uuid, 't' || i % 100, 'p', 'p', 'a', 'Sample', false, 'finished', 'completed', '', '{}', 0, 1, now(), now()
		FROM generate_series(1, $1::text::integer) i`, n)
	w.SQL(`INSERT INTO traces SELECT id, 1, '', 1, random(), ARRAY['the', 'outcome:completed', 'agent:a' || tenant, 'tool:t' || (random() * 50000)::integer] FROM tasks WHERE title = 'Sample'`)
	w.SQL("VACUUM ANALYZE")
	for _, filters := range [][]string{{}, {"q", "the needle"}, {"outcome", "completed"}, {"tool", "t7"}, {"agent", "at7", "tenant", "t7"}, {"min_cost", "0.999"}} {
		began := time.Now()
		found := len(search(w.Person, filters...))
		t.Logf("%v: %d in %v", filters, found, time.Since(began))
		Equal(t, found > 0, true)
	}
}
