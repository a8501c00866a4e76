package live

import (
	"context"
	"log/slog"
	"time"

	"bridle/internal/fault"
)

// Pause waits, and reports whether ctx outlasted the wait.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Every does a chore now and then at intervals, until ctx ends. It logs the first of each run of failures.
func Every(ctx context.Context, interval time.Duration, log *slog.Logger, name string, chore func(context.Context) error) {
	for failing := false; ; {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("could not "+name, "boundary", fault.Runtime, "error", err)
		}
		if failing = err != nil; !Pause(ctx, interval) {
			return
		}
	}
}
