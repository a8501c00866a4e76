package gate

import (
	"context"
	"fmt"
	"time"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// pace counts a call against its tool's rate limit, or says when to come back. It never waits: the
// core does, and then checks the lease, the grant and the permission again.
func (g *Gate) pace(ctx context.Context, name string, limit spec.RateLimit, patience time.Duration) (refusal *tool.Response) {
	if limit.Calls == 0 {
		return nil
	}
	// The lease was checked before this, so little time may pass here.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var seconds float64
	taken, err := g.Queries.ToolRateTake(ctx, db.ToolRateTakeParams{Tool: name, Calls: limit.Calls, Seconds: limit.Span().Seconds()})
	if err == nil && taken > 0 {
		return nil
	} else if err == nil {
		seconds, err = g.Queries.ToolRateWait(ctx, db.ToolRateWaitParams{Tool: name, Calls: limit.Calls, Seconds: limit.Span().Seconds()})
	}
	if err != nil {
		return new(Unsent("its rate limit could not be checked"))
	}
	// The margin lets calls that went out together free their places together.
	wait := time.Duration(max(0, seconds)*float64(time.Second)) + 50*time.Millisecond
	refusal = &tool.Response{Status: tool.Unsent, Boundary: fault.Harness, Text: fmt.Sprintf(
		"RATE_LIMITED: %s allows %d calls in %s, so nothing was sent. The next is possible in %s. Go on without it, or tell the requester.",
		name, limit.Calls, spec.Duration(limit.Span()), spec.Duration(wait.Truncate(time.Second)+time.Second))}
	if wait <= patience+time.Second {
		refusal.Retryable, refusal.RetryAfter = true, wait
	}
	return refusal
}
