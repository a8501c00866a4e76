package speed_test

import (
	"fmt"
	"testing"
	"time"

	"bridle/internal/run"
)

// BenchmarkWaiting reads what an idle node uses, while ever more real tasks wait for a person.
func BenchmarkWaiting(b *testing.B) {
	n := start(b, switchPlan)
	requester := n.NewUser("acme")
	n.apply("tenants: [{name: acme, submissions_per_minute: 1000000}]")
	many(0, 1000, func(i int) { switchMe(requester, i) }) // so that the first row is of a node that has worked, too
	fmt.Print("\n| Waiting | Goroutines | Heap, MB | Resident, MB | CPU, ms/s |\n|--:|--:|--:|--:|--:|\n")
	have := 0
	for _, size := range []int{0, 10_000, 100_000} {
		many(have, size, func(i int) {
			requester.Asked(requester.Submit("checked", fmt.Sprint("Switch account ", i)), run.KindPlan)
		})
		have = size
		n.indexed()
		time.Sleep(60 * time.Second) // idle connections close
		before := n.metrics("process_cpu_seconds_total")[0]
		const idle = 30 * time.Second
		time.Sleep(idle)
		now := n.metrics("go_goroutines", "go_memstats_heap_alloc_bytes", "process_resident_memory_bytes", "process_cpu_seconds_total")
		fmt.Printf("| %d | %.0f | %.0f | %.0f | %.1f |\n", size, now[0], now[1]/1e6, now[2]/1e6, (now[3]-before)*1000/idle.Seconds())
	}
}
