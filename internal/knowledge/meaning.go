package knowledge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"bridle/db"
	"bridle/internal/plan"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
)

const (
	questionTimeout = 5 * time.Second
	// exactUpTo is the number of readable passages up to which comparing with each beats a filtered index.
	exactUpTo = 5000
	// indexableDimensions is the most that pgvector's HNSW takes.
	indexableDimensions = 2000
	// throughIndex rules out a sort, which the planner prefers because it expects the access rule to admit few rows.
	throughIndex = "SET LOCAL enable_sort = off; SET LOCAL hnsw.iterative_scan = strict_order; SET LOCAL hnsw.ef_search = 100"
)

// spaceOf names the space that a model's vectors lie in. Some servers ignore the model's name, so the address counts too.
func spaceOf(m spec.Model) string {
	digest := sha256.Sum256([]byte(m.BaseURL + "\n" + m.Model))
	return hex.EncodeToString(digest[:8])
}

// searchByMeaning gives a ranking for each embedding model that works, and a note on anything amiss.
func (s *Service) searchByMeaning(ctx context.Context, wanted query) (rankings []ranking, notes []string) {
	byModel := map[string][]string{}
	for _, collection := range wanted.collections {
		byModel[collection.EmbeddingModel] = append(byModel[collection.EmbeddingModel], collection.Name)
	}
	now := s.config.Known()
	for _, name := range value.Keys(byModel) {
		m, ok := spec.Find(now.Revealed.Models, name)
		if !ok {
			continue
		}
		places, waiting, err := s.nearest(ctx, m, byModel[name], wanted)
		if err != nil {
			s.log.Warn("search by meaning failed", "model", name, "error", now.Scrubber.Scrub(err.Error()))
			notes = append(notes, fmt.Sprintf("The embedding model %s could not be used, so the search was by words alone.", name))
		} else if waiting > 0 {
			notes = append(notes, fmt.Sprintf("The embedding model %s has yet to read %s, which only words could find.", name, plan.Count(waiting, "passage")))
		}
		rankings = append(rankings, ranking{"meaning", places})
	}
	return rankings, notes
}

func (s *Service) nearest(ctx context.Context, m spec.Model, collections []string, wanted query) (places []place, waiting int, err error) {
	reader, space := wanted.reader, spaceOf(m)
	readable, err := s.queries.SearchCoverage(ctx, db.SearchCoverageParams{Model: space, Collections: collections, Tenant: reader.Tenant, Roles: reader.Roles, Attributes: reader.Attributes})
	if err != nil || readable.Passages == 0 {
		return nil, 0, err
	}
	embedding, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	vectors, err := s.embedder.Embed(embedding, m, []string{value.Clean(strings.TrimSpace(wanted.question+"\n"+wanted.background), maxQuestion)})
	if err != nil {
		return nil, 0, err
	}
	dimensions, most := len(vectors[0]), max(candidates, wanted.most)
	orderBy := func(distance, settings string) error {
		// sqlc cannot write this: the type may not exist, and a partial index is used only for literal values.
		statement := fmt.Sprintf(`SELECT e.version, e.n FROM embeddings e JOIN versions_in_force f ON f.id = e.version
			WHERE f.collection = ANY ($1) AND may_read(f.tenant, f.roles, f.attributes, $2, $3, $4) AND %s ORDER BY %s LIMIT %d`,
			inSpace(space, dimensions), distance, most)
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "SET LOCAL plan_cache_mode = force_custom_plan;"+settings); err != nil {
				return err
			}
			rows, _ := tx.Query(ctx, statement, collections, reader.Tenant, reader.Roles, reader.Attributes, vectors[0]) // CollectRows reports its error
			places, err = pgx.CollectRows(rows, pgx.RowToStructByPos[place])
			return err
		})
	}
	indexed := fmt.Sprintf("coordinates::vector(%d) <#> $5::real[]::vector(%[1]d)", dimensions)
	switch {
	case !s.hasPgvector(ctx):
		err = orderBy("(SELECT "+dotProduct(1, dimensions)+" FROM (SELECT coordinates || '{}' AS c OFFSET 0) unpacked) DESC", "")
	case readable.Passages > exactUpTo && orderBy(indexed, throughIndex) == nil && len(places) == most:
	default: // adding 0 keeps the index out of it, which may give up before it has found enough that the reader may see
		err = orderBy("("+indexed+") + 0", "")
	}
	return places, readable.Waiting, err
}

// dotProduct is SQL for a range of coordinates, written out because that is three times as fast as a sum over
// unnest. It halves the range, so that thousands of terms nest no deeper than a dozen.
func dotProduct(first, last int) string {
	if first == last {
		return fmt.Sprintf("c[%d] * ($5::real[])[%[1]d]", first)
	}
	middle := (first + last) / 2
	return "(" + dotProduct(first, middle) + " + " + dotProduct(middle+1, last) + ")"
}

// inSpace is SQL, and safe as that: a space is hexadecimal.
func inSpace(space string, dimensions int) string {
	return fmt.Sprintf("model = '%s' AND cardinality(coordinates) = %d", space, dimensions)
}

// vectorSupport is what this node has learnt of pgvector.
type vectorSupport struct {
	once    sync.Once
	present bool
	// indexed holds the spaces that have been given an index. Only Maintain uses it.
	indexed map[string]bool
}

// hasPgvector switches the extension on if it may. Before 0.8 a filtered search of its index misses rows.
func (s *Service) hasPgvector(ctx context.Context) bool {
	s.vectors.once.Do(func() {
		ctx := context.WithoutCancel(ctx)
		_, refusal := s.pool.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS vector")
		err := s.pool.QueryRow(ctx, `SELECT string_to_array(extversion, '.')::integer[] >= '{0,8}' AND to_regtype('vector') IS NOT NULL
			FROM pg_extension WHERE extname = 'vector'`).Scan(&s.vectors.present)
		if !s.vectors.present {
			s.log.Info("pgvector 0.8 or later is not to be had, so search by meaning is an exact scan", "reason", cmp.Or(refusal, err))
		}
	})
	return s.vectors.present
}

// indexSpace gives a space its index, once it has a vector that shows its dimensions.
func (s *Service) indexSpace(ctx context.Context, space string) error {
	if s.vectors.indexed[space] || !s.hasPgvector(ctx) {
		return nil
	}
	dimensions, err := s.queries.EmbeddingDimensions(ctx, space)
	if postgres.NoRow(err) {
		return nil
	}
	if err == nil && dimensions <= indexableDimensions {
		ctx, cancel := postgres.Slow(ctx)
		defer cancel()
		_, err = s.pool.Exec(ctx, fmt.Sprintf("CREATE INDEX IF NOT EXISTS embeddings_%s_%d ON embeddings USING hnsw ((coordinates::vector(%[2]d)) vector_ip_ops) WHERE %s",
			space, dimensions, inSpace(space, dimensions)))
	}
	s.vectors.indexed[space] = err == nil
	return err
}
