package speed_test

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridle/internal/run"
	. "bridle/internal/testkit"
)

// columns gives an expression of the number i for each column that a copy changes.
type columns map[string]string

// clone copies a table's rows that meet a condition, once for each number i of a series.
func (n *node) clone(table, where, series string, changed columns) {
	rows, _ := n.pool.Query(n.T.Context(), "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attidentity = '' AND attgenerated = ''", table)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	OK(n.T, err)
	var values []string
	for _, name := range names {
		values = append(values, cmp.Or(changed[name], name))
	}
	n.sql(fmt.Sprintf("WITH original AS MATERIALIZED (SELECT * FROM %[1]s WHERE %[2]s) INSERT INTO %[1]s (%[3]s) SELECT %[4]s FROM %[5]s i, original",
		table, where, strings.Join(names, ", "), strings.Join(values, ", "), series))
}

// term is a word or a facet as the index of traces stores it.
func term(text string) int64 {
	sum := fnv.New64a()
	sum.Write([]byte(text))
	return int64(sum.Sum64())
}

// BenchmarkHistory times every page and list that tasks fill. The tasks are copies of the rows of two real
// ones, and only the oldest have logs. Half are one person's, the rest are in 99 tenants, and a fifth wait for an approver.
func BenchmarkHistory(b *testing.B) {
	n := start(b, switchPlan)
	requester, approver := n.NewUser("t0"), n.NewUser("t0", "approver")
	stranger := n.NewUser("quiet", "admin", "approver")
	done, waiting := requester.Submit("checked", "Switch account 8143 to the annual plan"), requester.Submit("checked", "Switch me too")
	for _, kind := range []run.Kind{run.KindPlan, run.KindWrite} {
		approver.Decide(requester.Asked(done, kind), run.Approve, "")
	}
	plan := requester.Asked(waiting, run.KindPlan)
	Eventually(b, "the conclusion is delivered", func() bool { return n.number("SELECT count(*) FROM deliveries WHERE state = 'delivered'") == 1 })
	n.indexed()

	const id, tenant = "lpad(to_hex(i), 32, '0')::uuid", "CASE WHEN i % 2 = 0 THEN tenant ELSE 't' || i % 99 END"
	const who = "CASE WHEN i % 2 = 0 THEN requester ELSE 'person' || i % 7007 END"
	common := fmt.Sprintf("ARRAY[%d, %d, %d]", term("annual"), term("outcome:completed"), term("agent:checked"))
	have := 0
	atSizes(b, "Tasks", 1_000, 1_000_000, func(t *table, size int) {
		for task, share := range map[string]string{done.ID.String(): "i % 5 > 0", waiting.ID.String(): "i % 5 = 0"} {
			series := fmt.Sprintf("(SELECT i FROM generate_series(%d, %d) i WHERE %s)", have+1, size, share)
			n.clone("tasks", "id = '"+task+"'", series, columns{"id": id, "tenant": tenant, "requester": who})
			n.clone("approvals", "n = 1 AND task = '"+task+"'", series, columns{"task": id, "tenant": tenant, "requester": who, "voters": "CASE WHEN state = 'open' OR i % 2 = 0 THEN voters ELSE ARRAY['approver' || i % 70] END"})
			n.clone("votes", "n = 1 AND task = '"+task+"'", series, columns{"task": id, "voter": "CASE WHEN i % 2 = 0 THEN voter ELSE 'approver' || i % 70 END"})
			n.clone("commits", "task = '"+task+"'", strings.Replace(series, "WHERE", "WHERE i <= 1000 AND", 1), columns{"task": id})
			n.clone("traces", "task = '"+task+"'", series, columns{"task": id, "cost": "random()", "terms": common + " || (i % 50000)::bigint"})
			n.clone("audit", "subject = '"+task+".1'", series, columns{"tenant": tenant, "subject": id + " || '.1'"})
			n.clone("deliveries", "task = '"+task+"'", series, columns{"id": id, "task": id, "tenant": tenant, "body": "''"})
		}
		n.sql("VACUUM ANALYZE")
		n.sql("CHECKPOINT")
		have = size

		t.get(requester, "", done.ID.String(), "/", "/tasks/{id}", "/inbox?tab=others", "/inbox?tab=history", "/api/v1/tasks", "/api/v1/tasks/{id}")
		t.get(approver, "", plan.ID, "/inbox/{id}", "/inbox?tab=unknown", "/api/v1/approvals")
		t.get(approver, ", of an approver", "", "/inbox?tab=history")
		t.get(n.Person, ", of an admin", done.ID.String(), "/tasks/{id}/trace", "/traces?tenant=t0", "/traces?q=8143", "/traces?tool=billing_change",
			"/api/v1/traces?tenant=t0", "/api/v1/traces?outcome=completed", "/api/v1/traces?min_cost=0.5",
			"/admin", "/admin/usage", "/admin/audit", "/admin/audit?q="+done.ID.String(), "/admin/audit?action=config", "/api/v1/audit",
			"/admin/people", "/admin/destinations", "/api/v1/overview", "/inbox", "/inbox?tab=others")
		t.get(stranger, ", in a tenant with none", "", "/", "/inbox", "/inbox?tab=others", "/inbox?tab=history", "/traces", "/traces?q=annual", "/admin", "/admin/audit")
		n.End(syscall.SIGTERM)
		t.once("Start-up", func() { n.Process = Serve(b, n.env, "serve") })
		for _, p := range []*Person{&requester, &approver, &stranger} {
			p.Client.URL = n.Client.URL
		}
	})
}
