package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
)

const (
	// Recent is how many rows a Search walks before it turns to an index.
	Recent = 1000
	// Rare is the most rows that a Search takes from an index.
	Rare = 2000
)

// A Search finds the newest rows that hold some terms. Common terms are met soonest by walking back from
// the newest row, and rare ones through an index. The planner cannot tell which they are.
type Search[ID comparable, Row any] struct {
	Most int
	// List walks back as far as the id from. If among has ids, it looks only at those.
	List func(q *db.Queries, from ID, among []ID) ([]Row, error)
	// Edge returns the id that is Recent rows back, or no row. It is nil when there are no terms.
	Edge func(q *db.Queries) (ID, error)
	// Holding returns, in any order, up to Rare + 1 rows that hold the terms.
	Holding func(q *db.Queries) ([]ID, error)
}

// Run returns up to Most rows.
func (s Search[ID, Row]) Run(ctx context.Context, pool *pgxpool.Pool) (rows []Row, err error) {
	err = InTx(ctx, pool, func(q *db.Queries) error {
		if err = q.SearchPlanAfresh(ctx); err == nil {
			rows, err = s.run(q)
		}
		return err
	})
	return rows, err
}

func (s Search[ID, Row]) run(q *db.Queries) ([]Row, error) {
	var oldest ID
	if s.Edge == nil {
		return s.List(q, oldest, []ID{})
	}
	edge, err := s.Edge(q)
	if err != nil && !NoRow(err) {
		return nil, err
	}
	if rows, err := s.List(q, edge, []ID{}); err != nil || len(rows) == s.Most || edge == oldest {
		return rows, err
	}
	holding, err := s.Holding(q)
	if err != nil || len(holding) == 0 {
		return nil, err
	} else if len(holding) > Rare {
		holding = []ID{}
	}
	return s.List(q, oldest, holding)
}
