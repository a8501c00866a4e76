package live

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
)

func TestACopyOfAStreamMendsItselfAfterLostNotices(t *testing.T) {
	for seed := range uint64(50) {
		random, now := rand.New(rand.NewPCG(seed, 0)), time.Now()
		worker, viewer, task, key := NewHub(), NewHub(), uuid.New(), StreamKey{Run: 1}
		exchange := func(loss float64) {
			for _, pair := range [][2]*Hub{{viewer, worker}, {worker, viewer}} {
				for _, n := range pair[0].collect(now) {
					if payload, _ := json.Marshal(n); len(payload) > 7900 {
						t.Fatalf("a notice has %d bytes", len(payload))
					}
					if random.Float64() >= loss {
						pair[1].hear(n, now)
					}
				}
			}
		}
		worker.Stream(task, key, "before anyone looks ")
		if notices := worker.collect(now); notices != nil {
			t.Fatalf("text that nobody shows was sent: %v", notices)
		}
		_, unwatch := viewer.Watch(Streams(task))
		for range 30 {
			if random.IntN(10) == 0 {
				worker.EndStream(task, key)
			}
			worker.Stream(task, key, strings.Repeat(string(rune('a'+random.IntN(26))), 1+random.IntN(9000)))
			exchange(0.3)
		}
		now = now.Add(wantEvery)
		exchange(0)
		if got, want := viewer.Streaming(task)[key], worker.Streaming(task)[key]; got != want {
			t.Fatalf("seed %d: the copy has %d bytes, and differs from the %d streamed", seed, len(got), len(want))
		}

		unwatch()
		now = now.Add(2 * wantLife)
		exchange(0)
		if len(viewer.streams)+len(worker.wanted) > 0 {
			t.Fatal("a stream is still copied after its page has closed")
		}
	}
}
