package sandbox

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"bridle/internal/value"
)

// kept is how much of the output's start is kept, and how much of its end.
const kept = 12 << 10

// output takes what a command prints, in bounded memory.
type output struct {
	limit  int64
	stream func(string)
	stop   context.CancelCauseFunc

	mu            sync.Mutex
	head, tail    []byte
	unread, total int64
}

func (o *output) Write(data []byte) (int, error) {
	if o.stream != nil {
		o.stream(string(data))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(kept-len(o.head), len(data))
	o.head, o.tail = append(o.head, data[:room]...), append(o.tail, data[room:]...)
	o.tail = o.tail[max(0, len(o.tail)-kept):]
	o.unread += int64(len(data))
	if o.total += int64(len(data)); o.total > o.limit {
		o.stop(fmt.Errorf("it printed more than %d MiB", o.limit>>20))
	}
	return len(data), nil
}

func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, size := string(o.head), o.unread
	if missing := size - int64(len(o.head)+len(o.tail)); missing > 0 {
		text += fmt.Sprintf("\n[%d bytes left out]\n", missing)
	}
	text += string(o.tail)
	o.head, o.tail, o.unread = nil, nil, 0
	if strings.Contains(text, "\x00") {
		return fmt.Sprintf("[%d bytes of binary output, starting %.64q. Send it to a file, or through od or strings.]", size, text)
	}
	return value.Valid(text)
}
