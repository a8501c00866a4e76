package journal

import (
	"bridle/internal/run"
	"bridle/internal/tool"
)

// An Intent is proof that an attempt at a call has been committed. Only Append makes one.
type Intent struct {
	request tool.Request
	event   run.Intended
	trial   *run.Trial
}

// Request returns a copy of the call as its source must receive it, but for the identity token.
func (i Intent) Request() *tool.Request { return &i.request }

// Event returns what was recorded.
func (i Intent) Event() run.Intended { return i.event }

// Trial returns the run's trial, or nil in the live world.
func (i Intent) Trial() *run.Trial { return i.trial }

func (l *Log) intents() (intents []Intent) {
	for _, record := range l.Staged() {
		event, ok := record.Event.(*run.Intended)
		if !ok {
			continue
		}
		r := l.Task.Run(record.Run)
		step, _ := r.Grant.Step(event.Step)
		intents = append(intents, Intent{event: *event, trial: r.Trial, request: tool.Request{
			Task: l.Task.ID, Run: r.ID, Call: event.Call, Revision: r.Revision, Requester: l.Facts.Requester,
			Tool: l.Task.Call(event.Call).Tool(l.Facts), Arguments: event.Wire, Key: event.Key,
			Agent: r.Agent, Traceparent: run.Traceparent(l.Task.ID, event.Call), Under: step.Bases(), Input: l.Task.Call(event.Call).Input,
		}})
	}
	return intents
}
