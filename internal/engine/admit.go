package engine

import (
	"context"
	"strings"
	"time"

	"bridle/internal/quota"
	"bridle/internal/run"
	"bridle/internal/spec"
)

// admit reports whether the limits on concurrency let an action start, and else marks it as delayed. It waits before the commit,
// so the wait does not count against a call's timeout, and a crash during it leaves no call half sent.
func (w *worker) admit(ctx context.Context, action run.Action) bool {
	if g, asks := action.(run.Generate); asks && w.defers(g) {
		return false
	}
	activity, resource := w.need(action)
	if activity.Run == 0 {
		return true
	}
	blocker := w.blocker(ctx, activity, resource)
	if blocker == "" {
		return true
	}
	if w.log.Facts.Delayed == nil {
		w.log.Facts.Delayed = map[run.Activity]bool{}
	}
	w.log.Facts.Delayed[activity] = true
	if w.log.Task.Run(activity.Run).Delay == "" {
		w.log.Add(run.Record{Run: activity.Run, Event: &run.Delayed{Call: activity.Call, For: blocker}})
	}
	return false
}

// defers stages a wait instead of a model request if that model is known to be busy, and reports whether it did.
func (w *worker) defers(g run.Generate) bool {
	m, _ := w.log.Facts.Live.Document.Model(g.Model)
	until := w.busy.Until(busyKey(m), w.log.Facts.Now)
	if !until.IsZero() {
		w.log.Add(g.Run.Defer(m, until, w.log.Facts.Now)...)
	}
	return !until.IsZero()
}

func busyKey(m spec.Model) quota.Model {
	return quota.Model{Name: m.Name, Address: m.BaseURL, Model: m.Model}
}

// need returns the request or call that an action starts, if any, and the limit on what that uses.
func (w *worker) need(action run.Action) (run.Activity, quota.Limit) {
	now := &w.Config.Known().Document
	switch action := action.(type) {
	case run.Generate:
		m, _ := now.Model(action.Model)
		return run.Activity{Run: action.Run.ID}, quota.Limit{Of: "the model " + m.Name, Most: m.MaxConcurrent}
	case run.Append:
		if intent, ok := action[0].Event.(*run.Intended); ok && w.log.Task.Trial() == nil {
			name, _, _ := strings.Cut(intent.Source, "/")
			server, _ := spec.Find(now.Servers, name)
			return run.Activity{Run: action[0].Run, Call: intent.Call}, quota.Limit{Of: "the server " + name, Most: server.MaxConcurrent}
		}
	}
	return run.Activity{}, quota.Limit{}
}

// blocker words what an activity must wait for, if anything.
func (w *worker) blocker(ctx context.Context, activity run.Activity, resource quota.Limit) string {
	if w.diskFull() {
		w.giveBack(activity)
		return "room on Bridle's disk, which is nearly full"
	}
	tenant := w.log.Task.Requester.Tenant
	limits := [2]quota.Limit{resource, {Of: "the tenant " + tenant, Most: w.Config.Known().Document.Tenant(tenant).MaxConcurrent}}
	if limits[0].Most == 0 && limits[1].Most == 0 {
		return ""
	}
	if t := w.tickets[activity]; t == nil || !t.For(limits) { // an admin may have changed a limit during the wait
		w.giveBack(activity)
		w.tickets[activity] = w.queue.Take(limits, w.room)
	}
	if limit, waits := w.queue.Blocker(w.tickets[activity]); waits {
		return limit.String()
	}
	if limit, waits := w.Lines.Blocker(ctx, w.tickets[activity]); waits {
		return limit.String()
	}
	return ""
}

func (w *worker) giveBack(activity run.Activity) {
	if t := w.tickets[activity]; t != nil {
		delete(w.tickets, activity)
		w.Lines.Leave(t)
		w.queue.GiveBack(t)
	}
}

// giveBackUnused frees the places held under limits on concurrency by work that neither runs nor waits, as after a cancel.
func (w *worker) giveBackUnused() {
	for activity := range w.tickets {
		if w.running[activity] == nil && !w.log.Facts.Delayed[activity] {
			w.giveBack(activity)
		}
	}
}

// diskFull checks the disk at most ten times a second while it has room, which saves 2% of a step on a local disk.
func (e *Engine) diskFull() bool {
	now := time.Now()
	if seen := e.roomSeen.Load(); seen != nil && now.Sub(*seen) < time.Second/10 {
		return false
	} else if e.Disk.Check(0) != nil {
		return true
	}
	e.roomSeen.Store(new(now))
	return false
}
