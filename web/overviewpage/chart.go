package overviewpage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bridle/internal/fault"
	"bridle/internal/run"
	"bridle/internal/trace"
	"bridle/internal/trace/explain"
	"bridle/internal/value"
	"bridle/web/ui"
)

// A bar is one line of a chart.
type bar struct {
	label, figure, href string
	// note is a line beneath the figure.
	note string
	tone ui.Tone
	size float64
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func widthOf(b bar, all []bar) string {
	longest := slices.MaxFunc(all, func(a, b bar) int { return cmp.Compare(a.size, b.size) })
	return percent(b.size / cmp.Or(longest.size, 1))
}

// counted makes bars of counts, each linked to the search that a filter of its name gives.
func (s scope) counted(sums []trace.Sum, filter string, describe func(name string) (label string, tone ui.Tone)) (bars []bar) {
	if total(sums).Count == 0 {
		return nil
	}
	for _, sum := range sums {
		label, tone := describe(sum.Name)
		bars = append(bars, bar{label: label, figure: ui.Number(sum.Count), href: s.traces(filter, sum.Name), tone: tone, size: float64(sum.Count)})
	}
	return bars
}

func describeOutcome(name string) (string, ui.Tone) {
	return value.Capital(run.Outcome(name).Words()), ui.OutcomeTone(run.Outcome(name))
}

func describeBoundary(name string) (string, ui.Tone) {
	return value.Capital(explain.BoundaryWords(fault.Boundary(name))), ui.Bad
}

func (s scope) banded(sums []trace.Sum, measure trace.Measure) []bar {
	return s.counted(sums, string(measure), func(name string) (string, ui.Tone) { return trace.BandWords(measure, name), ui.Info })
}

func (s scope) undelivered(o trace.Overview) (bars []bar) {
	for _, sum := range o.Undelivered {
		bars = append(bars, bar{label: sum.Name, figure: ui.Number(sum.Count), href: s.traces("undelivered", "true", "from", ""), tone: ui.Bad, size: float64(sum.Count)})
	}
	return bars
}

// mostBars is how many names a chart of costs has.
const mostBars = 10

// costs are drawn by tokens where no model has a price.
func (s scope) costs(sums []trace.Sum, filter string) (bars []bar) {
	for _, sum := range sums[:min(mostBars, len(sums))] {
		b := bar{label: sum.Name, figure: ui.Number(sum.Tokens) + " tokens", href: s.traces(filter, sum.Name), tone: ui.Info, size: float64(sum.Tokens)}
		if total(sums).Amount > 0 {
			b.figure, b.note, b.size = explain.Cost(sum.Amount), b.figure, sum.Amount
		}
		bars = append(bars, b)
	}
	return bars
}

func (s scope) cached(uses []trace.CacheUse) (bars []bar) {
	for _, use := range uses[:min(mostBars, len(uses))] {
		bars = append(bars, bar{
			label: use.Agent, figure: explain.Percent(use.Cached, use.Input), note: "of " + ui.Number(use.Input) + " tokens",
			href: s.traces("agent", use.Agent), tone: ui.Good, size: float64(use.Cached) / float64(max(1, use.Input)),
		})
	}
	return bars
}

func cachedShare(uses []trace.CacheUse) string {
	var input, cached int64
	for _, use := range uses {
		input, cached = input+use.Input, cached+use.Cached
	}
	return explain.Percent(cached, input)
}

func total(sums []trace.Sum) (all trace.Sum) {
	for _, sum := range sums {
		all.Count += sum.Count
		all.Tokens += sum.Tokens
		all.Amount += sum.Amount
	}
	return all
}

// mean words the mean of a measure of time.
func mean(sums []trace.Sum) string {
	all := total(sums)
	if all.Count == 0 {
		return "None"
	}
	return ui.Duration(time.Duration(all.Amount / float64(all.Count) * float64(time.Second)))
}

// A column is one day, with its outcomes stacked.
type column struct {
	title, href string
	blocks      []block
}

type block struct {
	y, height string
	tone      ui.Tone
}

// columns also returns the count of the tallest day.
func (s scope) columns(days []trace.Day) (columns []column, tallest int64) {
	for _, day := range days {
		var n int64
		for _, part := range day.Outcomes {
			n += part
		}
		tallest = max(tallest, n)
	}
	for _, day := range days {
		date, top := day.Day.Format(time.DateOnly), 1.0
		c := column{title: date, href: s.traces("from", date, "to", date)}
		for _, outcome := range value.Keys(day.Outcomes) {
			height := float64(day.Outcomes[outcome]) / float64(tallest)
			top -= height
			c.title += fmt.Sprintf(", %d %s", day.Outcomes[outcome], run.Outcome(outcome).Words())
			c.blocks = append(c.blocks, block{percent(top), percent(height), ui.OutcomeTone(run.Outcome(outcome))})
		}
		columns = append(columns, c)
	}
	return columns, tallest
}
