package run

import "time"

// An Activity is something that counts against a limit on concurrency: a run's model request, or one of its calls.
type Activity struct{ Run, Call int }

// Delayed says that a request or a call is waiting, because of an admin's limit on concurrency or because the model is busy.
type Delayed struct {
	Call int `json:"call,omitzero"`
	// For words the limit, as in "the model default, which takes 4 at a time".
	For string `json:"for"`
	// Until is when a busy model is worth asking.
	Until time.Time `json:"until,omitzero"`
}

func (e *Delayed) apply(_ *Task, r *Run) {
	if r.Delay = e.For; !e.Until.IsZero() {
		r.again = e.Until
		r.noteBusy(e.For)
	}
}

// Delay says in words which limit or busy model the task is waiting for, if any.
func (t *Task) Delay() string {
	for _, r := range t.Runs {
		if r.Delay != "" && r.Stop == nil && r.Conclusion == nil {
			return r.Delay
		}
	}
	return ""
}
