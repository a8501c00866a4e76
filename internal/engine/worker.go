package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/run"
)

const (
	// parkAfter is the longest wait for which a task keeps its worker.
	parkAfter = 5 * time.Second
	// lookEvery backs up the hint that someone else has appended.
	lookEvery = 10 * time.Second
)

// A worker holds one task. Only its own goroutine touches the log.
type worker struct {
	*Engine
	job journal.Work
	log *journal.Log

	// fresh is true until the first commit, which ends whatever an earlier worker left in flight.
	fresh bool
	// draining is true once the worker has seen that its node is stopping.
	draining bool
	// unleased is true while the node's lease has lapsed. The worker then records results and starts nothing.
	unleased bool
	flights  map[live.StreamKey]*flight
	arrivals chan arrival
	// arrived holds the results that have yet to be committed.
	arrived []arrival
	voices  map[int]*voice
	// tickets are the task's places under limits on concurrency. room receives when one is granted.
	tickets map[run.Spot]*ticket
	room    chan struct{}
}

func (w *worker) work(ctx context.Context) (err error) {
	input, unwatch := w.Hub.Watch(live.Input(w.job.Task))
	defer unwatch()
	defer func() {
		w.ground()
		if cause := recover(); cause != nil {
			err = w.abandon(ctx, fmt.Errorf("%v\n%s", cause, debug.Stack()))
		} else if errors.Is(err, journal.ErrUnrecordable) {
			err = w.abandon(ctx, err)
		} else if errors.Is(err, fault.ErrNotFound) { // it was erased
			err = nil
		}
	}()
	if err := w.persist(ctx, func() error { return w.Journal.Learn(ctx, w.log) }); err != nil {
		return err
	}
	for w.holdsTask() {
		switch err = w.step(ctx); {
		case errors.Is(err, journal.ErrStale):
			err = w.sync(ctx)
		case err == nil && w.holdsTask():
			err = w.wait(ctx, input)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsTask is false once the task has parked, or has been given to another worker.
func (w *worker) holdsTask() bool { return w.log.Task.Active && w.log.Task.Epoch == w.job.Epoch }

// step records what has arrived and all that follows from it in one commit, and only then starts
// what that commit announces.
func (w *worker) step(ctx context.Context) error {
	log := w.log
	log.Tick()
	if w.fresh {
		log.Add(run.Interrupted(log.Task, log.Facts.Now)...)
	}
	for _, a := range w.arrived {
		log.Add(a.record(log.Task, log.Facts.Now))
	}
	w.draining, w.unleased = w.Node.Stopping(), !time.Now().Before(w.Node.LeasedUntil())
	w.prepareFacts(ctx)
	var departures []departure
	for !w.draining && !w.unleased {
		action := run.Next(log.Task, log.Facts)
		if action == nil {
			break
		}
		if w.admit(action) {
			departures = append(departures, w.stage(action)...)
		}
	}
	w.stageRest()
	if len(log.Staged()) == 0 {
		w.recall()
		return nil
	}

	staged := log.Staged()
	var leased time.Time
	var intents []journal.Intent
	err := w.persist(ctx, func() (err error) {
		leased = w.Node.LeasedUntil()
		intents, err = w.Journal.Append(ctx, log)
		return err
	})
	if err != nil {
		return err
	}
	for _, a := range w.arrived {
		w.Hub.EndStream(w.job.Task, a.key)
	}
	w.Spending.count(log.Task, staged)
	w.fresh, w.arrived = false, w.arrived[:0]
	for _, intent := range intents {
		departures = append(departures, w.invocation(intent, leased))
	}
	for _, d := range departures {
		w.launch(ctx, d)
	}
	w.recall()
	return nil
}

func (w *worker) stage(action run.Action) []departure {
	switch action := action.(type) {
	case run.Append:
		w.log.Add(action...)
	case run.Generate:
		return w.generation(action)
	case run.Gather:
		return w.gathering(action)
	}
	return nil
}

// stageRest gives the task up if nothing of it is in flight: to another node, or until it is woken.
func (w *worker) stageRest() {
	t := w.log.Task
	wake := t.WakeAt(w.log.Facts.Now)
	switch {
	case t.InFlight():
	case w.draining:
		w.log.Add(run.Record{Event: &run.Queued{Why: run.WakeHandoff}})
	case w.unleased || len(w.log.Facts.Delayed) > 0:
	case wake.IsZero() || wake.Sub(w.log.Facts.Now) > parkAfter:
		w.log.Add(run.Record{Event: &run.Parked{Until: wake}})
	}
}

// wait returns when there may be something to do.
func (w *worker) wait(ctx context.Context, input <-chan struct{}) error {
	patience := lookEvery
	if wake := w.log.Task.WakeAt(w.log.Facts.Now); w.unleased {
		patience = renewEvery / 4
	} else if !wake.IsZero() && !w.draining {
		patience = min(patience, time.Until(wake))
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case a := <-w.arrivals:
		w.land(a)
		return nil
	case <-w.room:
		return nil
	case <-w.stopSignal():
		return nil
	case <-input:
	case <-timer.C:
	case <-ctx.Done():
		return ctx.Err()
	}
	return w.sync(ctx)
}

// stopSignal is nil once the worker has acted on it, so that a closed channel does not spin the loop.
func (w *worker) stopSignal() <-chan struct{} {
	if w.draining {
		return nil
	}
	return w.Node.stopping
}

func (w *worker) sync(ctx context.Context) error {
	clear(w.voices) // they may hold requests that were never committed
	err := w.persist(ctx, func() error { return w.Journal.Sync(ctx, w.log) })
	// A commit of its own that was given up for lost may have arrived after all, and nothing of it was started.
	w.fresh = w.fresh || w.log.Task.InFlight() && len(w.flights)+len(w.arrived) == 0
	return err
}

// persist outlasts a database that is down or full: a result in hand is worth keeping, and nothing
// more is done until it is recorded.
func (w *worker) persist(ctx context.Context, attempt func() error) error {
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		err := attempt()
		if err == nil || errors.Is(err, journal.ErrStale) || errors.Is(err, journal.ErrUnrecordable) || errors.Is(err, fault.ErrNotFound) {
			return err
		}
		if delay < 100*time.Millisecond {
			w.Log.Warn("waiting for the database", "task", w.job.Task, "boundary", fault.Runtime, "error", err)
		}
		if !live.Pause(ctx, delay) {
			return err
		}
	}
}

// abandon concludes a task that Bridle itself cannot carry on, so that a bug costs one task and no more.
func (w *worker) abandon(ctx context.Context, cause error) error {
	w.Log.Error("a task was abandoned", "task", w.job.Task, "boundary", fault.Harness, "error", cause)
	_, err := w.Journal.Update(ctx, w.job.Task, func(l *journal.Log) error {
		if l.Task.Active && l.Task.Epoch == w.job.Epoch {
			run.Abandon(l.Task, "Bridle met an internal error. Its log has the details.", l.Add)
			l.Add(run.Record{Event: &run.Parked{}})
		}
		return nil
	})
	return err
}
