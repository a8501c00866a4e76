package engine

import (
	"context"
	"strings"

	"bridle/internal/live"
	"bridle/internal/run"
	"bridle/internal/spec"
)

// prepareFacts adds the facts that only this node knows.
func (w *worker) prepareFacts(ctx context.Context) {
	facts, tenant := &w.log.Facts, w.log.Task.Requester.Tenant
	if facts.Live.Document.Tenant(tenant).Monthly != (spec.Monthly{}) {
		facts.Month = w.Spending.of(ctx, tenant, facts.Now)
	}
	facts.Delayed = nil
}

// admit reports whether an action has room under the limits on concurrency. If not, it marks the
// action as delayed. The wait comes before the commit, so it eats none of a call's time, and a
// crash during it leaves nothing in doubt.
func (w *worker) admit(action run.Action) bool {
	spot, limits, limited := w.limits(action)
	if !limited {
		return true
	}
	if w.tickets == nil {
		w.tickets = map[run.Spot]*ticket{}
	}
	if t := w.tickets[spot]; t == nil || t.limits != limits { // an admin may have changed a limit during the wait
		w.giveBack(spot)
		w.tickets[spot] = w.queue.take(limits, w.nudge)
	}
	blocker, waits := w.queue.blocker(w.tickets[spot])
	if !waits {
		return true
	}
	if w.log.Facts.Delayed == nil {
		w.log.Facts.Delayed = map[run.Spot]bool{}
	}
	w.log.Facts.Delayed[spot] = true
	if w.log.Task.Run(spot.Run).Delay == "" {
		w.log.Add(run.Record{Run: spot.Run, Event: &run.Delayed{Call: spot.Call, For: blocker.String()}})
	}
	return false
}

func (w *worker) limits(action run.Action) (_ run.Spot, _ [2]limit, limited bool) {
	spot, resource := w.need(action)
	name := w.log.Task.Requester.Tenant
	tenant := w.Config.Known().Document.Tenant(name).MaxConcurrent
	return spot, [2]limit{resource, {"the tenant " + name, tenant}}, spot.Run != 0 && (resource.most > 0 || tenant > 0)
}

// need returns the request or call that an action starts, if any, and the limit on what that uses.
func (w *worker) need(action run.Action) (run.Spot, limit) {
	now := &w.Config.Known().Document
	switch action := action.(type) {
	case run.Generate:
		m, _ := now.Model(action.Model)
		return run.Spot{Run: action.Run.ID}, limit{"the model " + m.Name, m.MaxConcurrent}
	case run.Append:
		if intent, ok := action[0].Event.(*run.Intended); ok && w.log.Task.Trial() == nil {
			name, _, _ := strings.Cut(intent.Source, "/")
			server, _ := spec.Find(now.Servers, name)
			return run.Spot{Run: action[0].Run, Call: intent.Call}, limit{"the server " + name, server.MaxConcurrent}
		}
	}
	return run.Spot{}, limit{}
}

func (w *worker) giveBack(spot run.Spot) {
	if t := w.tickets[spot]; t != nil {
		delete(w.tickets, spot)
		w.queue.giveBack(t)
	}
}

// giveBackUnused ends the tickets of what is neither in flight nor still waiting, as after a cancel.
func (w *worker) giveBackUnused() {
	for spot := range w.tickets {
		if w.flights[live.StreamKey(spot)] == nil && !w.log.Facts.Delayed[spot] {
			w.giveBack(spot)
		}
	}
}
