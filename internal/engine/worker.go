package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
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

// A worker holds one task. It has no goroutine of its own: whoever brings it news takes a turn.
type worker struct {
	*Engine
	job  journal.Work
	mail mailbox
	// alarm rings when the worker should look again though it has heard nothing.
	alarm *time.Timer
	// nudge has a turn taken soon. It does not block.
	nudge func()
	// release ends the worker's hold on the task and on its node.
	release func()

	// turns guards all that follows.
	turns sync.Mutex
	log   *journal.Log
	// fresh is true until the first commit, which ends whatever an earlier worker left in flight.
	fresh bool
	// draining is true once the worker has seen that its node is stopping.
	draining bool
	// unleased is true while the node's lease has lapsed. The worker then records results and starts nothing.
	unleased bool
	// end is why the worker does no more. It retires when its last flight has landed.
	end     error
	flights map[live.StreamKey]*flight
	// boarding holds the flights that this turn has committed.
	boarding []*flight
	// arrived holds the results that have yet to be committed.
	arrived []arrival
	voices  map[int]*voice
	// tickets are the task's places under limits on concurrency.
	tickets map[run.Spot]*ticket
}

var errLetGo = errors.New("the worker no longer holds the task")

// advance does all that is due. With look, it first reads what others have appended.
func (w *worker) advance(ctx context.Context, look bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", journal.ErrUnrecordable, cause, debug.Stack())
		}
	}()
	if look {
		err = w.sync(ctx)
	} else if w.fresh {
		err = w.persist(ctx, func() error { return w.Journal.Learn(ctx, w.log) })
	}
	for err == nil && w.holdsTask() {
		if err = w.step(ctx); !errors.Is(err, journal.ErrStale) {
			break
		}
		err = w.sync(ctx)
	}
	if err == nil && !w.holdsTask() {
		return errLetGo
	}
	w.alarm.Reset(w.patience())
	return cmp.Or(err, ctx.Err())
}

// holdsTask is false once the task has parked, or has been given to another worker.
func (w *worker) holdsTask() bool { return w.log.Task.Active && w.log.Task.Epoch == w.job.Epoch }

// step records what has arrived and all that follows from it in one commit, and only then boards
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
		w.board(ctx, d)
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

// patience is how long the worker may go without news.
func (w *worker) patience() time.Duration {
	if w.unleased {
		return renewEvery / 4
	} else if wake := w.log.Task.WakeAt(w.log.Facts.Now); !wake.IsZero() && !w.draining {
		return min(lookEvery, time.Until(wake))
	}
	return lookEvery
}

func (w *worker) sync(ctx context.Context) error {
	clear(w.voices) // they may hold requests that were never committed
	return w.persist(ctx, func() error { return w.Journal.Sync(ctx, w.log) })
}

// final holds the errors that another attempt cannot mend.
var final = []error{journal.ErrStale, journal.ErrLate, journal.ErrUnrecordable, fault.ErrNotFound}

// persist outlasts a database that is down or full: a result in hand is worth keeping, and nothing
// more is done until it is recorded.
func (w *worker) persist(ctx context.Context, attempt func() error) error {
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		err := attempt()
		if err == nil || slices.ContainsFunc(final, func(kind error) bool { return errors.Is(err, kind) }) {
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
