package live

import "testing"

func TestEndingOneWatchLeavesAnotherOnTheSameChannel(t *testing.T) {
	h, hints := NewHub(), make(chan struct{}, 1)
	first, second := h.Notify(hints, Inbox), h.Notify(hints, Inbox)
	first()
	first()
	if h.Publish(Inbox); len(hints) != 1 {
		t.Fatal("the second watch got no hint")
	}
	<-hints
	second()
	if h.Publish(Inbox); len(hints) != 0 {
		t.Error("a hint came after both watches had ended")
	}
}
