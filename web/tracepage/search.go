package tracepage

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/trace"
	"bridle/internal/trace/explain"
	"bridle/internal/value"
	"bridle/web/ui"
)

type results struct {
	trace.Hits
	query   url.Values
	problem string
	// everyTenant is true for a reader who can choose one.
	everyTenant bool
}

func (p pages) search(c echo.Context, by identity.Person) (err error) {
	get := c.QueryParam
	r := results{query: c.QueryParams(), everyTenant: by.Tenant == identity.DefaultTenant && trace.Oversees(by)}
	r.Hits, err = p.traces.Search(c.Request().Context(), by, trace.Search{
		Text: get("q"), Writes: get("writes") == "true", Person: get("person"), Agent: get("agent"), Tool: get("tool"), Model: get("model"), Skill: get("skill"),
		Outcome: get("outcome"), Boundary: get("boundary"), Latency: get("latency"), Wait: get("wait"), MinCost: get("min_cost"),
		From: get("from"), To: get("to"), Zone: get("zone"), Tenant: get("tenant"), Undelivered: get("undelivered") == "true", Cursor: get("cursor"),
	})
	status := http.StatusOK
	if errors.Is(err, fault.ErrInvalid) {
		status, r.problem = http.StatusUnprocessableEntity, err.Error()
	} else if err != nil {
		return err
	}
	return p.site.PageWithStatus(c, status, ui.Page{Title: "Traces", Width: ui.Wide}, searchPage(r))
}

func (r results) field(name, label string) ui.Field {
	return ui.Field{Name: name, Label: label, Value: r.query.Get(name)}
}

func (r results) day(name, label string) ui.Field {
	f := r.field(name, label)
	f.Type = "date"
	return f
}

// narrowed reports whether any of the folded filters is in use.
func (r results) narrowed() bool {
	folded := []string{"tool", "model", "skill", "latency", "wait", "min_cost", "from", "to", "tenant", "undelivered"}
	return slices.ContainsFunc(folded, func(name string) bool { return r.query.Get(name) != "" })
}

// link is the same search at another address, from a cursor.
func (r results) link(path, cursor string) string {
	query := maps.Clone(r.query)
	query.Set("cursor", cursor)
	maps.DeleteFunc(query, func(name string, v []string) bool { return v[0] == "" || name == "erased" })
	return path + "?" + query.Encode()
}

func hitLink(hit trace.Hit) string {
	path := "/tasks/" + hit.Task.String() + "/trace"
	if hit.Match != nil {
		return path + "?row=" + hit.Match.Row + "#row-" + hit.Match.Row
	} else if hit.Boundary != "" {
		return path + "/triage"
	}
	return path
}

func choices[T any](all []T, option func(T) ui.Option) []ui.Option {
	options := []ui.Option{{Label: "Any"}}
	for _, choice := range all {
		options = append(options, option(choice))
	}
	return options
}

var (
	outcomes = choices([]run.Outcome{
		run.Outcome(run.Waiting), run.Completed, run.FailedRun, run.Declined, run.HandedOver, run.Rejected, run.ExpiredRun, run.Cancelled, run.OverBudget,
	}, func(o run.Outcome) ui.Option { return ui.Option{Value: string(o), Label: value.Capital(o.Words())} })
	boundaries = choices(explain.Boundaries, func(b fault.Boundary) ui.Option {
		return ui.Option{Value: string(b), Label: value.Capital(explain.BoundaryWords(b))}
	})
)

func bands(measure trace.Measure) []ui.Option {
	return choices(trace.Bands[measure], func(b trace.Band) ui.Option { return ui.Option{Value: b.Name, Label: trace.BandWords(measure, b.Name)} })
}
