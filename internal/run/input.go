package run

import (
	"bridle/internal/fault"
	"bridle/internal/identity"
)

// Submit returns the first events of a task.
func Submit(submitted Submitted, root Started) []Record {
	return []Record{{Event: &submitted}, {Run: 1, Event: &root}, {Event: &Queued{Why: WakeInput}}}
}

// Message returns the events for more words from the requester. A finished task gets a new root run
// under the given revision; in a task under way, each unfinished run reads them at its next turn.
func Message(t *Task, text string, by identity.Ref, revision int64) ([]Record, error) {
	root := t.Root()
	if root.Conclusion != nil {
		return []Record{{Run: len(t.Runs) + 1, Event: &Started{Agent: root.Agent, Brief: text, Revision: revision, Trial: root.Trial}}}, nil
	}
	if root.Stop != nil {
		return nil, fault.Conflict("The task is ending. Send this again once it has finished.")
	}
	var records []Record
	for _, r := range root.Tree() {
		if r.Conclusion == nil {
			records = append(records, r.record(&Told{Source: FromRequester, Text: text, By: &by}))
		}
	}
	return records, nil
}

// Cancel returns the events that end a task. A second cancel adds none.
func Cancel(t *Task, by identity.Ref) []Record {
	root := t.Root()
	if root.Conclusion != nil || root.Stop != nil {
		return nil
	}
	return []Record{root.record(&Stopped{Outcome: Cancelled, Reason: by.Name + " cancelled the task.", By: &by})}
}

// Abandon concludes a task whose worker cannot go on, using nothing but the log.
// add must apply the events that it is given, since each depends on those before.
func Abandon(t *Task, reason string, add func(...Record)) {
	add(Interrupted(t, t.Now)...)
	add(t.Root().stop(FailedRun, fault.Harness, reason)...)
	for t.Root().Conclusion == nil {
		for _, r := range t.Runs {
			if r.Conclusion != nil {
				continue
			}
			if due, ok := r.windDown().(Append); ok {
				add(due...)
			}
		}
	}
}
