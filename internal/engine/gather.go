package engine

import (
	"context"
	"time"

	"github.com/google/uuid"

	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/run"
	"bridle/internal/spec"
)

// A Need is what a run wants evidence for.
type Need struct {
	Task      uuid.UUID
	Requester identity.Person
	Config    *spec.Config
	Agent     *spec.Role
	Brief     string
	Trial     *run.Trial
}

// gathering stages the start of a search for evidence, and returns that search.
func (w *worker) gathering(g run.Gather) []departure {
	r, facts := g.Run, w.log.Facts
	w.log.Add(run.Record{Run: r.ID, Event: &run.Gathering{}})
	need := Need{Task: w.job.Task, Requester: facts.Requester, Config: facts.Pinned[r.Revision], Agent: facts.Role(r), Brief: r.Brief, Trial: r.Trial}
	key := live.StreamKey{Run: r.ID}
	found := func(gathered run.Gathered) outcome {
		return func(*run.Task, time.Time) run.Record { return run.Record{Run: key.Run, Event: &gathered} }
	}
	return []departure{{
		key:     key,
		crashed: found(run.Gathered{Note: "Bridle failed while searching."}),
		fly: func(ctx context.Context) outcome {
			gathered := w.Gather(ctx, need)
			if ctx.Err() != nil {
				return found(run.Gathered{Interrupted: true})
			}
			return found(gathered)
		},
	}}
}
