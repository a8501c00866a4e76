package quota

import (
	"sync"
	"time"
)

// headStart is how long the first request after a wait has to be turned away, before the others follow it.
const headStart = time.Second

// Busy lets a node's tasks share one wait for each model that has turned a request away.
type Busy struct {
	mu    sync.Mutex
	waits map[Model]wait
}

// A Model is what a wait is for. An admin who points its name elsewhere ends the wait.
type Model struct{ Name, Address, Model string }

type wait struct {
	until time.Time
	// trying means that one request has been let through.
	trying bool
}

// Note records that a model is busy. Of several times, the first is soon enough to try it again.
func (b *Busy) Note(model Model, until, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waits == nil {
		b.waits = map[Model]wait{}
	}
	if w := b.waits[model]; w.trying || !w.until.After(now) || until.Before(w.until) {
		b.waits[model] = wait{until: until}
	}
}

// Until returns when to come back, or zero if a request may go now.
func (b *Busy) Until(model Model, now time.Time) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch w, busy := b.waits[model]; {
	case w.until.After(now):
		return w.until
	case busy && !w.trying:
		b.waits[model] = wait{until: now.Add(headStart), trying: true}
	default:
		delete(b.waits, model)
	}
	return time.Time{}
}

// Answered ends a wait at once, if a request has been let through.
func (b *Busy) Answered(model Model) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waits[model].trying {
		delete(b.waits, model)
	}
}
