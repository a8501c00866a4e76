package trace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
)

// A Period is the tasks submitted in the last so many days, today included.
type Period struct {
	Days   int    `query:"days" doc:"From 1 to 366. The default is 30."`
	Tenant string `query:"tenant"`
}

// A Sum is the total under one name.
type Sum struct {
	Name   string  `json:"name"`
	Count  int64   `json:"count"`
	Tokens int64   `json:"tokens,omitzero"`
	Amount float64 `json:"amount,omitzero" doc:"Dollars, or seconds in a band of time."`
}

// A CacheUse is an agent's input tokens, and how many of them a provider's cache served.
type CacheUse struct {
	Agent  string `json:"agent"`
	Input  int64  `json:"input"`
	Cached int64  `json:"cached"`
}

// A Day is the outcomes of the tasks that were submitted on it.
type Day struct {
	Day      time.Time        `json:"day"`
	Outcomes map[string]int64 `json:"outcomes"`
}

// An Overview is the totals of a period.
type Overview struct {
	// Tenant is empty for all of them.
	Tenant       string     `json:"tenant"`
	Tasks        int64      `json:"tasks"`
	Days         []Day      `json:"days"`
	Outcomes     []Sum      `json:"outcomes"`
	Failures     []Sum      `json:"failures" doc:"By boundary."`
	Waits        []Sum      `json:"waits" doc:"Approvals, by how long they were open."`
	Latencies    []Sum      `json:"latencies" doc:"Requests, by how long Bridle worked on them."`
	CostByAgent  []Sum      `json:"cost_by_agent"`
	CostByModel  []Sum      `json:"cost_by_model"`
	CostByTenant []Sum      `json:"cost_by_tenant" doc:"The ten dearest, when the overview is of all."`
	Cache        []CacheUse `json:"cache" doc:"By agent, the most input first."`
	Undelivered  []Sum      `json:"undelivered" doc:"By destination, of any age."`
	Unindexed    int64      `json:"unindexed,omitzero"`
}

// window is a period that someone may see.
type window struct {
	tenant string
	since  time.Time
	days   int
	// unindexed is how many recent tasks the totals may lack.
	unindexed int64
}

func (s *Service) window(ctx context.Context, by identity.Person, p Period) (w window, err error) {
	if !Oversees(by) {
		return w, fault.Forbidden("The overview is for admins and auditors.")
	} else if w.days = cmp.Or(p.Days, 30); w.days < 1 || w.days > 366 {
		return w, fault.Invalid("Give from 1 to 366 days.")
	} else if w.tenant, err = s.scope(ctx, by, p.Tenant); err != nil {
		return w, err
	}
	w.since = time.Now().UTC().Truncate(day).AddDate(0, 0, 1-w.days)
	w.unindexed, err = s.catchUp(ctx, catchUpFor)
	return w, err
}

// Totals are sums by measure, agent and label.
type Totals []db.TraceTotalsSumRow

func (s *Service) totals(ctx context.Context, w window, measures ...Measure) (Totals, error) {
	params := db.TraceTotalsSumParams{Tenant: w.tenant, Since: w.since}
	for _, m := range measures {
		params.Measures = append(params.Measures, string(m))
	}
	return db.New(s.Pool).TraceTotalsSum(ctx, params)
}

func byLabel(row db.TraceTotalsSumRow) string { return row.Label }
func byAgent(row db.TraceTotalsSumRow) string { return row.Agent }

// sums adds up a measure under names, the largest first.
func (t Totals) sums(measure Measure, nameOf func(db.TraceTotalsSumRow) string) (sums []Sum) {
	for _, row := range t {
		if row.Measure != string(measure) {
			continue
		}
		i := slices.IndexFunc(sums, func(sum Sum) bool { return sum.Name == nameOf(row) })
		if i < 0 {
			i, sums = len(sums), append(sums, Sum{Name: nameOf(row)})
		}
		sums[i] = Sum{sums[i].Name, sums[i].Count + row.N, sums[i].Tokens + row.Tokens, sums[i].Amount + row.Amount}
	}
	slices.SortStableFunc(sums, func(a, b Sum) int {
		return cmp.Or(cmp.Compare(b.Amount, a.Amount), cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
	})
	return sums
}

// sumNamed returns a sum of nothing if there is none with the name.
func sumNamed(sums []Sum, name string) Sum {
	if i := slices.IndexFunc(sums, func(sum Sum) bool { return sum.Name == name }); i >= 0 {
		return sums[i]
	}
	return Sum{Name: name}
}

// Banded adds up a measure of time under each of its bands, in order.
func (t Totals) Banded(measure Measure) (sums []Sum) {
	found := t.sums(measure, byLabel)
	for _, band := range Bands[measure] {
		sums = append(sums, sumNamed(found, band.Name))
	}
	return sums
}

func (t Totals) cacheUse() (uses []CacheUse) {
	cached := t.sums(Cached, byAgent)
	for _, sum := range t.sums(Input, byAgent) {
		uses = append(uses, CacheUse{sum.Name, sum.Tokens, sumNamed(cached, sum.Name).Tokens})
	}
	return uses
}

// Overview returns the totals of a period.
func (s *Service) Overview(ctx context.Context, by identity.Person, p Period) (o Overview, err error) {
	w, err := s.window(ctx, by, p)
	if err != nil {
		return o, err
	}
	t, err := s.totals(ctx, w, Submissions, Outcomes, Failures, Waits, Latencies, ModelUse, Input, Cached)
	if err != nil {
		return o, err
	}
	o = Overview{
		Tenant: w.tenant, Unindexed: w.unindexed, Outcomes: t.sums(Outcomes, byLabel), Failures: t.sums(Failures, byLabel),
		Waits: t.Banded(Waits), Latencies: t.Banded(Latencies), CostByAgent: t.sums(ModelUse, byAgent), CostByModel: t.sums(ModelUse, byLabel),
		Cache: t.cacheUse(),
	}
	for _, sum := range t.sums(Submissions, byLabel) {
		o.Tasks += sum.Count
	}

	q := db.New(s.Pool)
	daily, err := q.TraceTotalsByDay(ctx, db.TraceTotalsByDayParams{Measure: string(Outcomes), Tenant: w.tenant, Since: w.since})
	if err != nil {
		return o, err
	}
	for i := range w.days {
		o.Days = append(o.Days, Day{w.since.AddDate(0, 0, i), map[string]int64{}})
	}
	for _, row := range daily {
		if i := int(row.Day.Sub(w.since) / day); i < w.days { // another node's clock may be ahead
			o.Days[i].Outcomes[row.Label] = row.N
		}
	}
	undelivered, err := q.DeliveryCountUndelivered(ctx, w.tenant)
	for _, row := range undelivered {
		o.Undelivered = append(o.Undelivered, Sum{Name: row.Destination, Count: row.Count})
	}
	if err != nil || w.tenant != "" {
		return o, err
	}
	tenants, err := q.TraceTotalsByTenant(ctx, db.TraceTotalsByTenantParams{Measure: string(ModelUse), Since: w.since, Most: 10})
	for _, row := range tenants {
		o.CostByTenant = append(o.CostByTenant, Sum{row.Tenant, row.N, row.Tokens, row.Amount})
	}
	return o, err
}

// MetricsReader is the role, in the operator's tenant, of an account that reads the metrics and nothing else.
const MetricsReader = "metrics_reader"

// Metrics are the totals of all time and all nodes, and what stands now.
type Metrics struct {
	Totals Totals
	Now    db.TraceGaugesRow
}

// Metrics returns what a monitor scrapes.
func (s *Service) Metrics(ctx context.Context, by identity.Person) (m Metrics, err error) {
	if !by.HasAny(identity.DefaultTenant, identity.Admin, identity.Auditor, MetricsReader) {
		return m, fault.Forbidden("Metrics need the role %s in the tenant %s.", MetricsReader, identity.DefaultTenant)
	}
	if m.Totals, err = s.totals(ctx, window{}, Submissions, Outcomes, Failures, Waits, Latencies, ModelUse, Called); err != nil {
		return m, err
	}
	m.Now, err = db.New(s.Pool).TraceGauges(ctx)
	return m, err
}
