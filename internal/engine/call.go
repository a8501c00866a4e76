package engine

import (
	"context"
	"errors"
	"time"

	"bridle/internal/fault"
	"bridle/internal/gate"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/quota"
	"bridle/internal/run"
	"bridle/internal/tool"
)

// writeGrace is how long a write may still take after a cancel. Most then end with a known outcome.
const writeGrace = 700 * time.Millisecond

// call sends a committed tool call, unless the node's lease from before that commit has run out. By then another
// node may have taken the task over, and told a person that the call's outcome is unknown.
func (w *worker) call(intent journal.Intent, leased time.Time) operation {
	request := intent.Request()
	ended := func(response tool.Response) outcome {
		return func(t *run.Task, now time.Time) run.Record { return t.Call(request.Call).Outcome(response, now) }
	}
	o := operation{
		activity: run.Activity{Run: request.Run, Call: request.Call},
		onPanic:  ended(tool.Response{Status: tool.Unknown, Boundary: fault.Harness, Text: "INTERNAL_ERROR: Bridle failed during the call."}),
		perform: func(ctx context.Context) outcome {
			if !time.Now().Before(leased) {
				return ended(gate.Unsent("this node had lost its lease"))
			}
			claim := w.Engine.results.Claim()
			defer claim.Release()
			response := w.Gate.Invoke(quota.WithClaim(ctx, claim), intent)
			if response.Release != nil {
				w.releaseWhenOver(request, response.Release)
			}
			return ended(w.keep(ctx, response))
		},
	}
	if intent.Event().Effect == tool.Write {
		o.grace = writeGrace
	}
	return o
}

// keep stores a large result beside the log. If a cancel ends the wait for the database, only its start is left.
func (w *worker) keep(ctx context.Context, response tool.Response) (kept tool.Response) {
	if w.persist(ctx, func() (err error) {
		kept, err = w.Journal.Keep(context.WithoutCancel(ctx), w.work.Task, response)
		return err
	}) != nil {
		kept.Text, kept.TextPart, kept.RawPart, kept.Images = kept.Text+"\n[The rest could not be stored.]", nil, nil, nil
	}
	return kept
}

// releaseWhenOver closes a call that is held open because its tool asked a person a question, once no answer can come. It
// watches the task's status, since the task has no worker meanwhile and any node may end it.
func (e *Engine) releaseWhenOver(request *tool.Request, release func()) {
	changed, unwatch := e.Hub.Watch(live.Status(request.Task))
	e.Node.Go(func(ctx context.Context) {
		defer unwatch()
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
			log, err := e.Journal.Open(ctx, request.Task)
			if errors.Is(err, fault.ErrNotFound) || err == nil && log.Task.Call(request.Call).Over() {
				release()
				return
			}
		}
	})
}
