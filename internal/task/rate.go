package task

import (
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"bridle/internal/fault"
)

// rates holds each tenant's allowance of submissions on this node.
type rates struct {
	mu      sync.Mutex
	tenants map[string]*rate.Limiter
}

func (r *rates) take(tenant string, perMinute int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tenants == nil {
		r.tenants = map[string]*rate.Limiter{}
	}
	if limiter := r.tenants[tenant]; limiter == nil || limiter.Burst() != perMinute {
		r.tenants[tenant] = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	reservation := r.tenants[tenant].Reserve()
	wait := reservation.Delay()
	if wait == 0 {
		return nil
	}
	reservation.Cancel()
	return &fault.Refusal{Kind: fault.ErrTooMany, RetryAfter: wait, Message: fmt.Sprintf("This tenant may submit %d tasks a minute. Try again shortly.", perMinute)}
}
