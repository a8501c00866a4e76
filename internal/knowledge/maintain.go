package knowledge

import (
	"context"
	"errors"
	"slices"
	"time"

	"bridle/db"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
)

const (
	// lookEvery finds the work that no upload to this node announced, and retries what failed.
	lookEvery  = 20 * time.Second
	sweepEvery = time.Hour
	// A turn embeds one batch, and must end within the claim that EmbeddingClaim takes.
	batchSize    = 32
	batchTimeout = 2 * time.Minute
)

// Maintain brings the indexes in line with the configuration and deletes expired memory, until ctx ends.
// Any number of nodes may run it.
func (s *Service) Maintain(ctx context.Context) {
	s.vectors.indexed = map[string]bool{}
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	var revision int64
	var looked time.Time
	for swept := time.Now(); ; {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-s.uploaded:
			looked = time.Time{}
		case <-tick.C:
		}
		if known := s.config.Known(); len(known.Document.Collections) > 0 && (known.Revision != revision || time.Since(looked) > lookEvery) {
			revision, looked, err = known.Revision, time.Now(), s.catchUp(ctx)
		}
		if time.Since(swept) > sweepEvery {
			swept, err = time.Now(), errors.Join(err, s.queries.MemoryDeleteExpired(ctx))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("knowledge could not be brought up to date", "error", s.config.Known().Scrubber.Scrub(err.Error()))
		}
	}
}

// catchUp gives each collection turns until none has anything left to do. One that fails waits for the next look.
func (s *Service) catchUp(ctx context.Context) (problems error) {
	failed := map[string]bool{}
	for busy := true; busy; {
		now, err := s.config.Live(ctx)
		if err != nil {
			return err
		}
		busy = false
		for _, collection := range now.Document.Collections {
			if failed[collection.Name] {
				continue
			}
			worked, err := s.reindexOne(ctx, collection)
			if m, ok := spec.Find(now.Revealed.Models, collection.EmbeddingModel); ok && !worked && err == nil {
				worked, err = s.embedBatch(ctx, collection.Name, m)
			}
			busy, failed[collection.Name], problems = busy || worked, err != nil, errors.Join(problems, err)
		}
	}
	return problems
}

// reindexOne indexes again a version that was indexed in another language.
func (s *Service) reindexOne(ctx context.Context, collection spec.Collection) (worked bool, err error) {
	err = postgres.InTx(ctx, s.pool, func(q *db.Queries) error {
		v, err := q.VersionLockToReindex(ctx, db.VersionLockToReindexParams{Collection: collection.Name, Language: collection.SearchLanguage()})
		if err != nil {
			return err
		}
		passages, err := q.PassageList(ctx, v.ID)
		if err != nil {
			return err
		}
		params := db.PostingInsertParams{Version: v.ID, Language: collection.SearchLanguage()}
		for _, p := range passages {
			params.Texts = append(params.Texts, searchable(inContext(v.Title, p.Heading, p.Body)))
		}
		if err := q.PostingDelete(ctx, v.ID); err != nil {
			return err
		}
		return q.PostingInsert(ctx, params)
	})
	if postgres.NoRow(err) {
		return false, nil
	}
	return err == nil, err
}

// embedBatch embeds some passages of a version that lacks them.
func (s *Service) embedBatch(ctx context.Context, collection string, m spec.Model) (worked bool, err error) {
	space := spaceOf(m)
	if err := s.indexSpace(ctx, space); err != nil {
		return false, err
	}
	v, err := s.queries.EmbeddingClaim(ctx, db.EmbeddingClaimParams{Collection: collection, Model: space})
	if postgres.NoRow(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	release := db.EmbeddingReleaseParams{ID: v.ID}
	complete, err := s.embedMissing(ctx, m, v)
	if err != nil && ctx.Err() == nil {
		release.Problem = value.Clean(s.config.Known().Scrubber.Scrub(err.Error()), 500)
	} else if complete {
		release.EmbeddedWith = space
	}
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return true, errors.Join(err, s.queries.EmbeddingRelease(releasing, release))
}

func (s *Service) embedMissing(ctx context.Context, m spec.Model, v db.EmbeddingClaimRow) (complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	missing, err := s.queries.EmbeddingListMissing(ctx, db.EmbeddingListMissingParams{Version: v.ID, Model: spaceOf(m), Most: batchSize})
	if err != nil || len(missing) == 0 {
		return err == nil, err
	}
	var texts []string
	params := db.EmbeddingPutParams{Version: v.ID, Model: spaceOf(m)}
	for _, p := range missing {
		texts, params.Ns = append(texts, inContext(v.Title, p.Heading, p.Body)), append(params.Ns, p.N)
	}
	vectors, err := s.embedder.Embed(ctx, m, texts)
	if err != nil {
		return false, err
	}
	params.Coordinates, params.Dimensions = slices.Concat(vectors...), len(vectors[0])
	err = s.queries.EmbeddingPut(ctx, params)
	return err == nil && len(missing) < batchSize, err
}
