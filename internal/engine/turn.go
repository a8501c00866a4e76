package engine

import (
	"context"
	"errors"
	"runtime/pprof"
	"sync"
	"time"

	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/run"
)

// News is a reason to take a turn.
type news struct {
	arrivals []arrival
	// look is true if someone else may have appended.
	look bool
}

// A mailbox gathers the news that comes during a turn, so that all of it shares the next commit.
type mailbox struct {
	mu     sync.Mutex
	news   news
	unread bool
}

func (m *mailbox) post(n news) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.news, m.unread = news{append(m.news.arrivals, n.arrivals...), m.news.look || n.look}, true
}

func (m *mailbox) take() (n news, unread bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, unread, m.news, m.unread = m.news, m.unread, news{}, false
	return n, unread
}

// start has the worker take its first turn, and make the departures that are already committed.
// early holds a hint if there was input before the worker listened.
func (w *worker) start(departures []departure, early <-chan struct{}) {
	ctx, release, held := w.Node.hold(w.job)
	if !held {
		return
	}
	w.turns.Lock() // until the node works
	w.listen(ctx, release)
	for _, d := range departures {
		w.board(ctx, d)
	}
	w.mail.post(news{look: len(early) > 0})
	go func() {
		if !w.Node.awaitWork() {
			w.end = errLetGo
		}
		w.turns.Unlock()
		w.attend(ctx, news{})
	}()
}

// listen subscribes to all news but that of flights.
func (w *worker) listen(ctx context.Context, release func()) {
	look := func() { w.attend(ctx, news{look: true}) }
	w.nudge, w.alarm = func() { go w.attend(ctx, news{}) }, time.AfterFunc(lookEvery, look)
	unwatch := w.Hub.OnChange(func() { go look() }, live.Input(w.job.Task))
	unheed := context.AfterFunc(w.Node.serving, w.nudge)
	w.release = sync.OnceFunc(func() {
		defer release()
		unwatch()
		unheed()
		w.retire(ctx)
	})
}

// attend takes a turn, makes one of the flights that it starts, and so on. A run that does one thing
// at a time thus stays on one goroutine, and no thread has to wake another.
func (w *worker) attend(ctx context.Context, n news) {
	pprof.SetGoroutineLabels(ctx) // a profile then says whose goroutines these are
	for {
		w.mail.post(n)
		flights := w.turn(ctx)
		if len(flights) == 0 {
			return
		}
		for _, f := range flights[1:] {
			go func() { w.attend(ctx, w.fly(f)) }()
		}
		n = w.fly(flights[0])
	}
}

// turn acts on the news, and returns the flights that the caller must make.
func (w *worker) turn(ctx context.Context) (boarded []*flight) {
	w.turns.Lock()
	defer w.turns.Unlock()
	n, unread := w.mail.take()
	if !unread { // the turn before this one had it
		return nil
	}
	for _, a := range n.arrivals {
		w.land(a)
	}
	if w.end == nil {
		w.end = w.advance(ctx, n.look)
	}
	if w.end != nil {
		for _, f := range w.flights {
			f.cancel()
		}
		if len(w.flights) == 0 {
			w.release()
		}
	}
	boarded, w.boarding = w.boarding, nil
	return boarded
}

// retire leaves nothing of the worker behind.
func (w *worker) retire(ctx context.Context) {
	w.alarm.Stop()
	for spot := range w.tickets {
		w.giveBack(spot)
	}
	for _, a := range w.arrived {
		w.Hub.EndStream(w.job.Task, a.key)
	}
	err := w.end
	if errors.Is(err, journal.ErrUnrecordable) {
		err = w.abandon(ctx, err)
	}
	if erased := errors.Is(err, fault.ErrNotFound); err != nil && !erased && !errors.Is(err, errLetGo) && ctx.Err() == nil {
		w.Log.Error("a worker stopped", "task", w.job.Task, "boundary", fault.Runtime, "error", err)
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
