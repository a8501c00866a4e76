package run

import (
	"cmp"
	"slices"
	"time"

	"bridle/internal/fault"
	"bridle/internal/spec"
)

// Switched gives the rest of a run to the fallback of a model that is failing.
type Switched struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Busy means that nothing else was wrong with From, so the run may come back to it.
	Busy bool `json:"busy,omitzero"`
}

func (e *Switched) apply(_ *Task, r *Run) {
	r.fallback, r.abandoned = e.To, append(r.abandoned, e.From)
	r.failure, r.setbacks, r.again, r.Delay = nil, setbacks{}, time.Time{}, ""
	if e.To == r.leftBusy {
		r.leftBusy = ""
	} else if e.Busy && r.leftBusy == "" {
		r.leftBusy = e.From
	}
}

// shortWait is the longest for which a run with a fallback waits.
const shortWait = 5 * time.Second

// fallbackOf returns the model that could take over from m, if any.
func (r *Run) fallbackOf(m spec.Model) string {
	if m.Fallback == m.Name || slices.Contains(r.abandoned, m.Fallback) {
		return ""
	}
	return m.Fallback
}

// afterFailure returns what a failed request calls for, or nil if that is only to ask again.
func (r *Run) afterFailure(f Facts) Action {
	final := r.failure.Again.IsZero()
	if r.failure.Overflow {
		if shorter := r.shrink(f.Agent(r)); shorter != nil {
			return shorter
		}
	}
	failing, _ := f.Live.Document.Model(r.last.Model)
	if to := r.fallbackOf(failing); to != "" && (final || r.failures+r.busy >= 2 || r.again.Sub(f.Now) > shortWait) {
		return Append{r.record(&Switched{From: failing.Name, To: to, Busy: r.failure.Busy})}
	}
	if final && r.leftBusy != "" {
		return Append{r.record(&Switched{From: failing.Name, To: r.leftBusy})}
	} else if final {
		return r.stop(FailedRun, cmp.Or(r.failure.Boundary, fault.Model), "The model could not be used: "+r.failure.Cause)
	}
	return nil
}
