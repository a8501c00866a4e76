package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bridle/internal/trace"
)

// A snapshot is the metrics of one scrape. They are read from the database, so they survive a
// restart and are the same on every node.
type snapshot trace.Metrics

// Metrics serves a snapshot, with this process's own figures.
func Metrics(m trace.Metrics) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(snapshot(m), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("bridle_"+name, help, labels, nil)
}

var (
	tasks    = describe("tasks_total", "Tasks submitted.", "agent")
	tokens   = describe("model_tokens_total", "Tokens in and out.", "agent", "model")
	cost     = describe("model_cost_dollars_total", "What model requests cost.", "agent", "model")
	counters = map[trace.Measure]*prometheus.Desc{
		trace.Outcomes: describe("conclusions_total", "Requests concluded.", "agent", "outcome"),
		trace.Failures: describe("failures_total", "Requests that went wrong, by the boundary that triage names.", "agent", "boundary"),
		trace.ModelUse: describe("model_replies_total", "Model requests that were answered.", "agent", "model"),
		trace.Called:   describe("tool_calls_total", "Attempts at calls that left Bridle.", "agent", "tool"),
	}
	histograms = map[trace.Measure]*prometheus.Desc{
		trace.Latencies: describe("request_duration_seconds", "How long Bridle worked on a request, without its waits for people."),
		trace.Waits:     describe("approval_wait_seconds", "How long an approval was open."),
	}
)

func (s snapshot) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, out) }

func (s snapshot) Collect(out chan<- prometheus.Metric) {
	counter := func(desc *prometheus.Desc, n float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, n, labels...)
	}
	for _, row := range s.Totals {
		measure := trace.Measure(row.Measure)
		if desc := counters[measure]; desc != nil {
			counter(desc, float64(row.N), row.Agent, row.Label)
		}
		switch measure {
		case trace.Submissions:
			counter(tasks, float64(row.N), row.Agent)
		case trace.ModelUse:
			counter(tokens, float64(row.Tokens), row.Agent, row.Label)
			counter(cost, row.Amount, row.Agent, row.Label)
		default:
		}
	}
	for measure, desc := range histograms {
		var count uint64
		seconds, buckets := 0.0, map[float64]uint64{}
		for i, sum := range s.Totals.Banded(measure) {
			count, seconds = count+uint64(sum.Count), seconds+sum.Amount //nolint:gosec // a count is not negative
			if limit := trace.Bands[measure][i].Limit; limit > 0 {
				buckets[limit.Seconds()] = count
			}
		}
		out <- prometheus.MustNewConstHistogram(desc, count, seconds, buckets)
	}
	gauge := func(name, help string, n int64) {
		out <- prometheus.MustNewConstMetric(describe(name, help), prometheus.GaugeValue, float64(n))
	}
	gauge("tasks_running", "Tasks that a node is working on.", s.Now.Running)
	gauge("approvals_open", "Approvals that wait for a person.", s.Now.Waiting)
	gauge("unknown_outcomes_open", "Writes that may or may not have happened, and that nobody has settled.", s.Now.Unknown)
	gauge("deliveries_undelivered", "Messages whose last attempt failed.", s.Now.Undelivered)
	gauge("trace_backlog", "Pauses and conclusions that search and these totals do not have yet.", s.Now.Unindexed)
}
