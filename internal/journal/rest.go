package journal

import (
	"slices"
	"sync"

	"github.com/google/uuid"

	"bridle/internal/run"
)

// rests holds those on this node who wait for a task to stop running.
type rests struct {
	mu      sync.Mutex
	waiting map[uuid.UUID][]chan *TaskView
}

// WatchRest returns a channel that receives the task's view when a commit of this node leaves it
// waiting or finished, which spares a read. For other nodes' commits there are only the Hub's hints.
func (j *Journal) WatchRest(task uuid.UUID) (_ <-chan *TaskView, unwatch func()) {
	r, views := &j.rests, make(chan *TaskView, 1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[uuid.UUID][]chan *TaskView{}
	}
	r.waiting[task] = append(r.waiting[task], views)
	return views, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.waiting[task] = slices.DeleteFunc(r.waiting[task], func(c chan *TaskView) bool { return c == views }); len(r.waiting[task]) == 0 {
			delete(r.waiting, task)
		}
	}
}

// of returns those whom a commit must tell. It is called before the commit, so that nobody who
// begins to wait after a later change is told of this one.
func (r *rests) of(t *run.Task) []chan *TaskView {
	if t.Status() == run.Running {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.waiting[t.ID])
}

func tell(waiting []chan *TaskView, t *run.Task) {
	for _, views := range waiting {
		select {
		case views <- new(ViewOf(t)):
		default:
		}
	}
}
