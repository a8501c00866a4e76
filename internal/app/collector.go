package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"bridle/internal/live"
)

// paceCollector lets a small heap grow to a fixed size, and a large one by a fraction. Go's default of
// doubling collects dozens of times a second on a quiet node, and wastes as much again as a crowded
// one uses. GOGC, if set, is left in charge.
func paceCollector(ctx context.Context) {
	const leastGoal, leastPercent, mostPercent = 64 << 20, 30, 800
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	for last := 0; ; {
		metrics.Read(samples)
		inUse := samples[0].Value.Uint64() + samples[1].Value.Uint64()
		if percent := int(min(mostPercent, max(leastPercent, 100*leastGoal/float64(inUse+1)-100))); percent*10 < last*9 || percent*9 > last*10 {
			debug.SetGCPercent(percent)
			last = percent
		}
		if !live.Pause(ctx, 100*time.Millisecond) {
			return
		}
	}
}
