package engine

import (
	"fmt"
	"slices"
	"sync"
)

// A limit bounds how much of one model, server or tenant is in flight from this node.
type limit struct {
	of   string // such as "the model default"
	most int    // zero is no limit
}

func (l limit) String() string {
	return fmt.Sprintf("%s, which is limited to %d at a time", l.of, l.most)
}

// A ticket is a place under the limits of a resource and of a tenant: held, or waited for.
type ticket struct {
	limits [2]limit
	// granted is called if the ticket had to wait. It must not block.
	granted func()
	// held and void are guarded by the queue's lock.
	held, void bool
}

// A queue grants tickets. Each tenant waits in a line of its own for each resource, and the lines
// take turns, so one tenant's thousands do not hold up another's one.
type queue struct {
	mu    sync.Mutex
	inUse map[string]int
	// lines is in the order of whose turn is next.
	lines []*line
}

type line struct {
	limits  [2]limit
	waiting []*ticket
}

// take returns a ticket, which is held at once if there is room.
func (q *queue) take(limits [2]limit, granted func()) *ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := &ticket{limits: limits, granted: func() {}}
	i := slices.IndexFunc(q.lines, func(l *line) bool { return l.limits == limits })
	if i < 0 { // a newcomer has waited for no turn yet, so it goes first
		i, q.lines = 0, slices.Insert(q.lines, 0, &line{limits: limits})
	}
	q.lines[i].waiting = append(q.lines[i].waiting, t)
	q.grant()
	t.granted = granted
	return t
}

// blocker returns the limit that a ticket waits under, unless the ticket is held.
func (q *queue) blocker(t *ticket) (_ limit, waits bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.full(t.limits[0]) {
		return t.limits[0], !t.held
	}
	return t.limits[1], !t.held
}

func (q *queue) full(l limit) bool { return l.most > 0 && q.inUse[l.of] >= l.most }

// giveBack ends a ticket, whether held or waiting.
func (q *queue) giveBack(t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.void = true; t.held {
		q.use(t, -1)
	}
	q.grant()
}

func (q *queue) use(t *ticket, change int) {
	if q.inUse == nil {
		q.inUse = map[string]int{}
	}
	for _, l := range t.limits {
		if q.inUse[l.of] += change; q.inUse[l.of] == 0 {
			delete(q.inUse, l.of)
		}
	}
}

func (q *queue) grant() {
	for i := 0; i < len(q.lines); {
		l := q.lines[i]
		for len(l.waiting) > 0 && l.waiting[0].void {
			l.waiting = l.waiting[1:]
		}
		if len(l.waiting) > 0 && (q.full(l.limits[0]) || q.full(l.limits[1])) {
			i++
			continue
		}
		if q.lines = slices.Delete(q.lines, i, i+1); len(l.waiting) == 0 {
			continue
		}
		t := l.waiting[0]
		t.held, l.waiting, q.lines = true, l.waiting[1:], append(q.lines, l)
		q.use(t, 1)
		t.granted()
	}
}
