package admin

import (
	"context"
	"slices"
	"time"

	"bridle/internal/config"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/spec"
)

// A ServerStatus is how a server is doing, as this node sees it.
type ServerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Tools   int    `json:"tools" doc:"How many definitions have been accepted."`
	Error   string `json:"error,omitempty" doc:"Why the last contact failed."`
	Stderr  string `json:"stderr,omitempty"`
	// CheckedAt is zero if this node has not yet tried the server.
	CheckedAt time.Time `json:"checked_at,omitzero"`
	LatencyMS float64   `json:"latency_ms,omitzero"`
}

func (s *Service) status(now *config.Live, revealed spec.Server) ServerStatus {
	health := s.Servers.Health(revealed)
	return ServerStatus{
		Name: revealed.Name, Address: revealed.Address(), Tools: len(now.Listings[revealed.Name].Tools),
		Error: now.Scrubber.Scrub(health.Error), Stderr: now.Scrubber.Scrub(health.Stderr),
		CheckedAt: health.Checked, LatencyMS: health.Latency.Seconds() * 1000,
	}
}

// ServerStatuses reports on every server.
func (s *Service) ServerStatuses(ctx context.Context, by identity.Person) (statuses []ServerStatus, err error) {
	if _, err := s.Live(ctx, by); err != nil {
		return nil, err
	}
	now := s.Config.Known()
	for _, server := range now.Revealed.Servers {
		statuses = append(statuses, s.status(now, server))
	}
	return statuses, nil
}

// Ready reports whether every server has been tried since the start.
func (s *Service) Ready() bool { return s.ready.Load() }

// Watch keeps this node's connections in step with the configuration until ctx ends. It tries again
// the servers that are failing, and accepts the first listing of one that was down when it was registered.
func (s *Service) Watch(ctx context.Context) {
	const soonest, latest = time.Second, 30 * time.Second
	changed, unwatch := s.Hub.Watch(live.Config)
	defer unwatch()
	for delay := soonest; ; delay = min(2*delay, latest) {
		if err := s.tend(ctx); err != nil && ctx.Err() == nil {
			s.Log.Warn("could not check the servers", "error", err)
		}
		s.ready.Store(true)
		select {
		case <-changed:
			delay = soonest / 2
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) tend(ctx context.Context) error {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return err
	}
	s.Servers.Retain(now.Revealed.Servers)
	doubtful := slices.DeleteFunc(slices.Clone(now.Revealed.Servers), func(server spec.Server) bool {
		health := s.Servers.Health(server)
		_, listed := now.Listings[server.Name]
		return listed && !health.Checked.IsZero() && health.Error == ""
	})
	first := s.firstListings(ctx, doubtful, now.Snapshot)
	// A change made meanwhile may have pointed a name elsewhere, and wakes Watch again anyway.
	if len(first) > 0 && s.Config.Known() == now {
		_, err = s.Config.Change(ctx, identity.Ref{Key: "bridle", Name: "Bridle"}, spec.Change{Listings: first})
	}
	return err
}
