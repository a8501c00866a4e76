package run

import "reflect"

// events lists every kind of event, under the name by which it is stored.
var events = map[string]Event{
	"task.submitted":    &Submitted{},
	"task.queued":       &Queued{},
	"task.parked":       &Parked{},
	"task.attached":     &Attached{},
	"run.started":       &Started{},
	"run.told":          &TextAdded{},
	"run.granted":       &Granted{},
	"run.stopped":       &Stopped{},
	"run.concluded":     &Concluded{},
	"run.delayed":       &Delayed{},
	"model.requested":   &Requested{},
	"model.replied":     &Replied{},
	"model.failed":      &Failed{},
	"model.returned":    &ReplyRefused{},
	"model.switched":    &Switched{},
	"context.gathering": &Gathering{},
	"context.gathered":  &Gathered{},
	"context.compacted": &Compacted{},
	"context.described": &Described{},
	"approval.asked":    &Asked{},
	"approval.decided":  &Decided{},
	"approval.renewed":  &Renewed{},
	"approval.expired":  &Expired{},
	"approval.reminded": &Reminded{},
	"call.intended":     &Intended{},
	"call.resulted":     &Resulted{},
	"call.tried":        &Tried{},
	"call.originated":   &HarnessCalled{},
	"script.started":    &ScriptStarted{},
	"script.called":     &ScriptCalled{},
	"playbook.begun":    &TurnTaken{},
	"skill.loaded":      &SkillLoaded{},
	"process.ended":     &ProcessEnded{},
}

var eventKinds = map[reflect.Type]string{}

func init() {
	for kind, event := range events {
		eventKinds[reflect.TypeOf(event)] = kind
	}
}

// KindOf returns an event's name, which is empty if events does not list it.
func KindOf(event Event) string { return eventKinds[reflect.TypeOf(event)] }

// NewEvent returns an empty event of a kind, to decode into.
func NewEvent(kind string) (Event, bool) {
	if events[kind] == nil {
		return nil, false
	}
	return reflect.TypeAssert[Event](reflect.New(reflect.TypeOf(events[kind]).Elem()))
}
