package quota

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"bridle/db"
	"bridle/internal/live"
	"bridle/internal/postgres"
)

// lineMoved changes when a place that another waits behind is given up.
const lineMoved live.Topic = "lines"

// lineTime bounds a statement, for which a worker waits.
const lineTime = 5 * time.Second

// Lines makes limits hold for the installation. A ticket that its node's Queue has granted joins a line for each of
// its limits in the database, so a line is no longer than the limit times the nodes. Nil Lines suit a node that is alone.
type Lines struct {
	Queries *db.Queries
	Hub     *live.Hub
	Node    string
	// Go runs what may outlive a worker, until the node stops.
	Go func(func(context.Context))

	joined atomic.Int64
}

// A place is a ticket's in the lines.
type place struct {
	name string
	// joined and held are by the ticket's limits.
	joined, held [2]bool
	// unwatch is set while it waits.
	unwatch func()
}

// Blocker returns the limit that a granted ticket still waits under, because of other nodes. Only the ticket's owner calls it.
func (l *Lines) Blocker(ctx context.Context, t *Ticket) (_ Limit, waits bool) {
	if l == nil {
		return Limit{}, false
	}
	p := &t.place
	if p.name == "" {
		p.name = fmt.Sprint(l.Node, " ", l.joined.Add(1))
	}
	ctx, cancel := context.WithTimeout(ctx, lineTime)
	defer cancel()
	// The tenant's comes first, so that one who is at their own limit keeps nobody from a model or a server.
	for i, limit := range slices.Backward(t.limits[:]) {
		for limit.Most > 0 && !p.held[i] {
			p.joined[i] = true
			position, err := l.Queries.LineJoin(ctx, db.LineJoinParams{Name: limit.Of, Place: p.name})
			if p.held[i] = err == nil && position <= limit.Most; !p.held[i] && p.unwatch != nil {
				return limit, true // after an error too, since its owner asks again in time
			} else if !p.held[i] {
				p.unwatch = l.Hub.Notify(t.granted, lineMoved) // and look once more, since the line may have moved meanwhile
			}
		}
	}
	p.stopWatching()
	return Limit{}, false
}

func (p *place) stopWatching() {
	if p.unwatch != nil {
		p.unwatch()
		p.unwatch = nil
	}
}

// Leave ends a ticket's places, whether held or waited for. One that cannot be ended now is tried until it is.
func (l *Lines) Leave(t *Ticket) {
	t.place.stopWatching()
	for i, limit := range t.limits {
		if !t.place.joined[i] || l.leave(context.Background(), limit, t.place.name) == nil {
			continue
		}
		l.Go(func(ctx context.Context) {
			for live.Pause(ctx, time.Second) {
				if l.leave(ctx, limit, t.place.name) == nil {
					return
				}
			}
		})
	}
}

func (l *Lines) leave(ctx context.Context, limit Limit, place string) error {
	ctx, cancel := context.WithTimeout(ctx, lineTime)
	defer cancel()
	remaining, err := l.Queries.LineLeave(ctx, db.LineLeaveParams{Name: limit.Of, Place: place})
	if postgres.NoRow(err) {
		return nil
	} else if remaining >= limit.Most {
		l.Hub.Publish(lineMoved)
	}
	return err
}
