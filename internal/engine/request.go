package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"bridle/internal/content"
	"bridle/internal/fault"
	"bridle/internal/live"
	"bridle/internal/model"
	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/splice"
)

// A lastRequest holds what a run's last model request was made of, so that the next costs only what is new.
type lastRequest struct {
	builder prompt.Builder
	encoder *model.Encoder
	splicer splice.Splicer
}

func (w *worker) lastRequest(r *run.Run) *lastRequest {
	if w.lastRequests[r.ID] == nil {
		last := &lastRequest{encoder: w.Models.NewEncoder()}
		if recorded := r.Last(); recorded != nil {
			body, _ := recorded.Bytes() // without it the next request is merely stored whole
			last.splicer.Last = splice.Body{string(body)}
		}
		w.lastRequests[r.ID] = last
	}
	return w.lastRequests[r.ID]
}

// modelRequest stages the record of a model request, and returns the request to send, if there can be one.
func (w *worker) modelRequest(g run.Generate) []operation {
	r, now := g.Run, w.Config.Known()
	models := &now.Revealed
	if r.Trial != nil {
		models = new(now.Reveal(&w.log.Facts.Live.Document))
	}
	m, ok := models.Model(g.Model)
	if !ok {
		reason := fmt.Sprintf("There is no model named %q. An admin can add one under Admin, Models.", cmp.Or(g.Model, spec.DefaultModel))
		w.log.Add(run.Record{Run: r.ID, Event: &run.Stopped{Outcome: run.FailedRun, Boundary: fault.Model, Reason: reason}})
		return nil
	}
	last := w.lastRequest(r)
	last.builder.MostImages = m.ImageLimit()
	p := last.builder.Build(g, w.log.Facts)
	request := last.encoder.Encode(m, p)
	kept := r.Last().SharedPieces(p.Pieces)
	w.log.Add(run.Record{Run: r.ID, Event: &run.Requested{
		Purpose: g.Purpose, Model: m.Name, Body: last.splicer.Splice(request.Body, r.ShownWhole), Size: request.Body.Size() + p.ImageWeight, Opening: p.Opening,
		KeptPieces: kept, Pieces: slices.Clone(p.Pieces[kept:]), LeftOut: p.LeftOut,
	}})

	if p.ImageWeight > 0 {
		request.Fetch = func(ctx context.Context, image content.Part) ([]byte, error) {
			return w.Journal.Part(ctx, w.work.Task, image)
		}
	}
	activity := run.Activity{Run: r.ID}
	request.Within, request.OnText = g.Within, func(text string) { w.Hub.Stream(w.work.Task, live.StreamKey(activity), text) }
	failed := func(err *run.ModelError) outcome {
		err.Cause = now.Scrubber.Scrub(err.Cause)
		return func(t *run.Task, at time.Time) run.Record {
			record := t.Run(activity.Run).Failure(err, at)
			if e, ok := record.Event.(*run.Failed); ok && e.Busy && !e.Again.IsZero() {
				w.busy.Note(busyKey(request.Model), e.Again, at)
			}
			return record
		}
	}
	return []operation{{
		activity: activity,
		onPanic:  failed(&run.ModelError{Cause: "Bridle failed while reading the reply."}),
		perform: func(ctx context.Context) outcome {
			reply, err := w.Models.Complete(ctx, request)
			if err != nil {
				return failed(err)
			}
			w.busy.Answered(busyKey(request.Model))
			return func(*run.Task, time.Time) run.Record { return run.Record{Run: activity.Run, Event: reply} }
		},
	}}
}
