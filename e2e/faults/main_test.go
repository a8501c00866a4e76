// Package faults_test breaks one thing at a time under a task that makes a write. cmd/bridle-chaos breaks many at once.
package faults_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"bridle/internal/run"
	"bridle/internal/scripted"
	. "bridle/internal/testkit"
	"bridle/internal/view"
)

func TestMain(m *testing.M) { Main(m) }

const (
	quoted     = `quote {"plan":"annual"}`
	changed    = `change {"quote_id":"q_77"}`
	idempotent = `tools: [{source: billing/change, name: billing_change, idempotent: true}]`
)

// quoteThenChange is a model that keeps no state, so it can be asked again.
func quoteThenChange(r scripted.Request) scripted.Reply {
	switch {
	case r.Planning():
		return Plan(Step("billing_quote"), Step("billing_change", `"limits": [{"arg": "quote_id", "rule": "equals", "value": "q_77"}]`))
	case len(r.Called) == 0:
		return scripted.Use("billing_quote", `{"plan": "annual"}`)
	case len(r.Called) == 1:
		return scripted.Use("billing_change", `{"quote_id": "q_77"}`)
	}
	return scripted.Say("Changed.")
}

// approved submits the task and approves its plan, which starts it on the person's node.
func approved(p Person) view.Task {
	p.T.Helper()
	task := p.Submit("support", "Change my plan")
	p.Approve(task, run.KindPlan)
	return task
}

// hold makes the first write stay in flight until release is called. arrives waits for it.
func hold(t *testing.T, s *Server) (arrives, release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	first := make(chan bool, 1)
	first <- true
	s.Write("change", ChangeSchema, func(ctx context.Context, _ Arrival) (string, error) {
		select {
		case <-first:
			select {
			case <-released:
			case <-ctx.Done():
			case <-t.Context().Done():
			}
		default:
		}
		return `{"status":"applied"}`, nil
	})
	return func() { Eventually(t, "the write arrives", func() bool { return len(first) == 0 }) }, release
}

// keys returns the idempotency key of each write that arrived.
func keys(s *Server) (all []string) {
	for _, call := range s.Calls() {
		if call.Tool == "change" {
			all = append(all, call.Header.Get("Idempotency-Key"))
		}
	}
	return all
}

func concludesOnce(p Person, task view.Task) (story string) {
	p.T.Helper()
	Contains(p.T, p.Ends(task, run.Completed).Conclusion, "Write made")
	story = p.Story(task)
	Equal(p.T, strings.Count(story, "\n"+run.KindOf(&run.Concluded{})+" "), 1)
	return story
}
