package live

import (
	"github.com/google/uuid"

	"bridle/internal/value"
)

// A StreamKey names text that is still arriving: a run's reply, or the output of one of its calls.
type StreamKey struct{ Run, Call int }

// Streams changes whenever streamed text of the task grows. It stays on the node that does the work.
func Streams(task uuid.UUID) Topic { return Topic("t" + task.String()) }

// maxStream is how much of a stream's end is kept for showing.
const maxStream = 32 << 10

// Stream adds a fragment. Fragments are never stored.
func (h *Hub) Stream(task uuid.UUID, key StreamKey, fragment string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.streams[task] == nil {
		h.streams[task] = map[StreamKey][]byte{}
	}
	text := append(h.streams[task][key], fragment...)
	h.streams[task][key] = text[max(0, len(text)-maxStream):]
	h.wake(Streams(task))
}

// EndStream forgets a stream, once what it led to is recorded.
func (h *Hub) EndStream(task uuid.UUID, key StreamKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.streams[task], key); len(h.streams[task]) == 0 {
		delete(h.streams, task)
	}
}

// Streaming returns the task's text so far.
func (h *Hub) Streaming(task uuid.UUID) map[StreamKey]string {
	h.mu.Lock()
	defer h.mu.Unlock()
	texts := map[StreamKey]string{}
	for key, text := range h.streams[task] {
		texts[key] = value.Valid(string(text))
	}
	return texts
}
