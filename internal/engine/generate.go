package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"bridle/internal/fault"
	"bridle/internal/live"
	"bridle/internal/model"
	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
)

// A voice holds what a run's last request was made of, so that the next costs only what is new.
type voice struct {
	builder prompt.Builder
	encoder model.Encoder
	splicer run.Splicer
	pieces  []run.Piece
}

func (w *worker) voice(r *run.Run) *voice {
	if w.voices[r.ID] == nil {
		v := &voice{}
		if last := r.Last(); last != nil {
			v.splicer.Last, _ = last.Bytes() // without it the next request is merely stored whole
			v.pieces = last.AllPieces()
		}
		w.voices[r.ID] = v
	}
	return w.voices[r.ID]
}

// generation stages the record of a model request, and returns the request to send.
func (w *worker) generation(g run.Generate) []departure {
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

	v := w.voice(r)
	p := v.builder.Build(g, w.log.Facts)
	body := v.encoder.Encode(m, p)
	kept := 0
	for kept < min(len(v.pieces), len(p.Pieces)) && v.pieces[kept] == p.Pieces[kept] {
		kept++
	}
	w.log.Add(run.Record{Run: r.ID, Event: &run.Requested{
		Purpose: g.Purpose, Model: m.Name, Body: v.splicer.Splice(r, body), Size: len(body), Opening: p.Opening,
		KeptPieces: kept, Pieces: slices.Clone(p.Pieces[kept:]), LeftOut: p.LeftOut,
	}})
	v.pieces = p.Pieces

	key := live.StreamKey{Run: r.ID}
	failed := func(err *run.ModelError) outcome {
		err.Cause = now.Scrubber.Scrub(err.Cause)
		return func(t *run.Task, at time.Time) run.Record { return t.Run(key.Run).Failure(err, at) }
	}
	request := model.Request{Model: m, Body: body, Offers: p.Tools, OnText: func(text string) { w.Hub.Stream(w.job.Task, key, text) }}
	return []departure{{
		key:     key,
		crashed: failed(&run.ModelError{Cause: "Bridle failed while reading the reply."}),
		fly: func(ctx context.Context) outcome {
			reply, err := w.Models.Complete(ctx, request)
			if err != nil {
				return failed(err)
			}
			return func(*run.Task, time.Time) run.Record { return run.Record{Run: key.Run, Event: reply} }
		},
	}}
}
