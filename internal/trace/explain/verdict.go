package explain

import (
	"slices"

	"bridle/internal/fault"
	"bridle/internal/run"
	"bridle/internal/tool"
)

// A Verdict says where a root run went wrong.
type Verdict struct {
	Boundary fault.Boundary `json:"boundary,omitempty" doc:"Empty when nothing went wrong, or all that did was overcome."`
	Text     string         `json:"text"`
	Row      string         `json:"row,omitempty" doc:"The row of the timeline that shows it."`
}

// Verdict names the boundary of a root run. The account's own comes first. Without one it is that of
// the first fault that was never overcome, since a run can complete with an apology.
func (t *Timeline) Verdict(root *run.Run) Verdict {
	faults, standing := t.faults(root)
	switch {
	case root.Conclusion != nil && root.Conclusion.Account.Boundary != "":
		row := cause(faults, standing, root.Conclusion.Account.Boundary)
		return Verdict{row.Boundary, row.sentence(), row.ID}
	case len(standing) > 0:
		return Verdict{standing[0].Boundary, standing[0].sentence(), standing[0].ID}
	case len(faults) > 0:
		return Verdict{Text: "Every fault on the way was overcome."}
	}
	return Verdict{Text: "No fault was recorded."}
}

// cause finds the row behind a conclusion that blames a boundary: the last such fault of the work
// itself, or else the conclusion.
func cause(faults, standing []*Row, boundary fault.Boundary) *Row {
	for _, row := range slices.Backward(standing) {
		if row.Phase == PhaseConclusion {
			continue
		}
		// A write that was lost stays the cause, though a person's finding is its last result.
		lost := row.call != nil && row.call.Result.Status == tool.Unsent && row.call.Result.Boundary == boundary
		if row.Boundary == boundary || lost {
			return row
		}
	}
	return faults[slices.IndexFunc(faults, func(row *Row) bool { return row.Boundary == boundary && row.Phase == PhaseConclusion })]
}

// faults returns the rows of a root run's tree where something went wrong, and those of them that
// nothing later made good.
func (t *Timeline) faults(root *run.Run) (all, standing []*Row) {
	type attempt struct {
		run int
		// tool is empty for the model.
		tool string
	}
	// latest holds the last row that went well.
	latest := map[attempt]*Row{}
	for _, row := range slices.Backward(t.Of(root)) {
		key := attempt{run: row.Run}
		if row.call != nil {
			key.tool = row.call.Name
		}
		if row.Boundary == "" {
			if latest[key] == nil && (row.call != nil && row.call.Succeeded() || event[*run.Replied](row) != nil) {
				latest[key] = row
			}
			continue
		}
		all = append(all, row)
		if takeover := row.Run == 0; !takeover && (row.Phase == PhaseConclusion || !makesGood(latest[key], row) && !corrected(row)) {
			standing = append(standing, row)
		}
	}
	slices.Reverse(all)
	slices.Reverse(standing)
	return all, standing
}

// makesGood reports whether a later success overcomes a fault. A write is not made good by another row of its batch.
func makesGood(success, failure *Row) bool {
	if c := failure.call; success != nil && c != nil && c.IsWrite() {
		return c.Succeeded() || success.call.Entry != c.Entry
	}
	return success != nil
}

// corrected reports whether a call that the model got wrong was followed by any that it got right.
func corrected(row *Row) bool {
	if row.call == nil || row.Boundary != fault.Model {
		return false
	}
	calls := row.call.Run.Calls
	for i := len(calls) - 1; calls[i] != row.call; i-- {
		if own := calls[i].MadeBy != nil && calls[i].MadeBy.Script.Call == row.call; !own && (calls[i].Intent != nil || calls[i].Succeeded()) {
			return true
		}
	}
	return false
}

// BoundaryOf returns where a call went wrong. For a lost write that is where it was lost, whoever settled it.
func (t *Timeline) BoundaryOf(c *run.Call) fault.Boundary {
	for _, row := range slices.Backward(t.Rows) {
		if row.call == c && row.Boundary != "" {
			return row.Boundary
		}
	}
	return ""
}

// Of returns the rows of a root run, with those of its children.
func (t *Timeline) Of(root *run.Run) []*Row {
	startsRoot := func(row *Row) bool {
		started := event[*run.Started](row)
		return started != nil && started.Parent == 0
	}
	rows := t.Rows[slices.IndexFunc(t.Rows, func(row *Row) bool { return row.Run == root.ID }):]
	if next := slices.IndexFunc(rows[1:], startsRoot); next >= 0 {
		return rows[:next+1]
	}
	return rows
}
