// Package live tells pages and workers that something has changed. A hint carries no data and can be
// lost, so whoever gets one reads the database, and whoever waits for one also polls.
package live

import (
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

// A Topic names something that can change.
type Topic string

// Topics that concern no single task.
const (
	Inbox  Topic = "inbox"
	Config Topic = "config"
	Outbox Topic = "outbox"
)

// Log changes at every commit to a task.
func Log(task uuid.UUID) Topic { return Topic("l" + task.String()) }

// Status changes with a task's status or open approvals.
func Status(task uuid.UUID) Topic { return Topic("s" + task.String()) }

// Input changes when someone other than its worker appends to a task.
func Input(task uuid.UUID) Topic { return Topic("i" + task.String()) }

// A Hub delivers hints within this node, and through Relay to the others.
type Hub struct {
	mu       sync.Mutex
	watchers map[Topic][]chan<- struct{}
	streams  map[Topic]map[StreamKey]*stream
	// wanted holds when another node last asked for a task's streams.
	wanted   map[Topic]time.Time
	reviewed time.Time

	// What the other nodes have yet to be told. Among the topics, Streams stands for a wish.
	outgoing map[Topic]struct{}
	ended    []piece
	pending  chan struct{}
}

// NewHub returns a Hub with no watchers.
func NewHub() *Hub {
	return &Hub{
		watchers: map[Topic][]chan<- struct{}{}, outgoing: map[Topic]struct{}{},
		pending: make(chan struct{}, 1), streams: map[Topic]map[StreamKey]*stream{}, wanted: map[Topic]time.Time{},
	}
}

// Watch returns a channel that receives after any of the topics has changed, and a function that ends the watch.
func (h *Hub) Watch(topics ...Topic) (<-chan struct{}, func()) {
	hints := make(chan struct{}, 1)
	return hints, h.Notify(hints, topics...)
}

// Notify is Watch with a channel of the caller's own, which may serve several watches.
func (h *Hub) Notify(hints chan<- struct{}, topics ...Topic) (stop func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range topics {
		if h.watchers[topic] == nil && topic.isStreams() {
			h.outgoing[topic] = struct{}{}
			Nudge(h.pending)
		}
		h.watchers[topic] = append(h.watchers[topic], hints)
	}
	return sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, topic := range topics {
			i := slices.Index(h.watchers[topic], hints)
			h.watchers[topic] = slices.Delete(h.watchers[topic], i, i+1)
			if len(h.watchers[topic]) == 0 {
				delete(h.watchers, topic)
			}
		}
	})
}

// Watchers counts those on this node who watch a topic.
func (h *Hub) Watchers(topic Topic) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.watchers[topic])
}

// Publish announces changes. Call it after they are committed.
func (h *Hub) Publish(topics ...Topic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range topics {
		h.wake(topic)
		h.outgoing[topic] = struct{}{}
	}
	Nudge(h.pending)
}

func (h *Hub) wake(topic Topic) {
	for _, hints := range h.watchers[topic] {
		Nudge(hints)
	}
}

// Nudge sends a hint, unless one is waiting already.
func Nudge(hints chan<- struct{}) {
	select {
	case hints <- struct{}{}:
	default:
	}
}
