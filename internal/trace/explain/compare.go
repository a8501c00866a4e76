package explain

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"bridle/internal/plan"
	"bridle/internal/run"
)

// A Planned is a step of a grant, beside the calls that were made or refused under it.
type Planned struct {
	Agent string
	// Intent is empty for the calls that no step covers.
	Intent, Tool, Terms string
	Done                bool
	Rows                []*Row
}

// Beside sets each run's grant beside what happened.
func (t *Timeline) Beside(root *run.Run) (all []Planned) {
	type place struct {
		run  int
		step string
	}
	rows := map[place][]*Row{}
	for _, row := range t.Of(root) {
		if row.call == nil || row.call.IsControl() {
			continue
		}
		at := place{run: row.Run}
		if row.call.Intent != nil {
			at.step = row.call.Intent.Step
		} else {
			at.step = row.call.Result.Step
		}
		if !slices.ContainsFunc(row.call.Run.Grant, func(s plan.Step) bool { return s.ID == at.step }) {
			at.step = ""
		}
		rows[at] = append(rows[at], row)
	}
	for _, r := range root.Tree() {
		for _, step := range r.Grant {
			if made := rows[place{r.ID, step.ID}]; !step.Standing || made != nil {
				all = append(all, Planned{r.Agent, t.line(step.Intent), step.Tool, t.Mask.Text(terms(step)), r.Succeeded(step.ID), made})
			}
		}
		if outside := rows[place{run: r.ID}]; outside != nil {
			all = append(all, Planned{Agent: r.Agent, Rows: outside})
		}
	}
	return all
}

// A Pair is a row of each of two runs. One is nil where the other run has no such step.
type Pair struct{ Left, Right *Row }

// Differs reports whether the two runs part at this pair.
func (p Pair) Differs() bool {
	return p.Left == nil || p.Right == nil || p.Left.Detail != p.Right.Detail || p.Left.Boundary != p.Right.Boundary
}

// Align pairs the rows of two runs by their titles.
func Align(left, right []*Row) (pairs []Pair) {
	titles := func(rows []*Row) string {
		var out strings.Builder
		for _, row := range rows {
			out.WriteString(row.Title + "\n")
		}
		return out.String()
	}
	before := titles(left)
	i, j, offset := 0, 0, 0
	// keep pairs the rows up to an offset of before. A title is one line, and each edit is whole lines.
	keep := func(until int) {
		for range strings.Count(before[offset:until], "\n") {
			pairs, i, j = append(pairs, Pair{left[i], right[j]}), i+1, j+1
		}
	}
	for _, edit := range udiff.Lines(before, titles(right)) {
		keep(edit.Start)
		for range strings.Count(before[edit.Start:edit.End], "\n") {
			pairs, i = append(pairs, Pair{Left: left[i]}), i+1
		}
		for range strings.Count(edit.New, "\n") {
			pairs, j = append(pairs, Pair{Right: right[j]}), j+1
		}
		offset = edit.End
	}
	keep(len(before))
	return pairs
}
