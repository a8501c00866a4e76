// Package knowledge keeps documents and memory, and finds in them what a given person may see.
package knowledge

import (
	"context"
	"log/slog"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/spec"
)

// An Embedder turns texts into vectors of length 1.
type Embedder interface {
	Embed(ctx context.Context, m spec.Model, texts []string) ([][]float32, error)
}

// A Service holds the use cases, and the work that keeps the indexes current.
type Service struct {
	pool     *pgxpool.Pool
	queries  *db.Queries
	config   *config.Store
	journal  *journal.Journal
	embedder Embedder
	log      *slog.Logger

	// uploaded wakes Maintain.
	uploaded chan struct{}
	vectors  vectorSupport
}

// New returns a Service. Embeddings are made only while Maintain runs.
func New(pool *pgxpool.Pool, store *config.Store, tasks *journal.Journal, embedder Embedder, log *slog.Logger) *Service {
	return &Service{pool: pool, queries: db.New(pool), config: store, journal: tasks, embedder: embedder, log: log, uploaded: make(chan struct{}, 1)}
}

// checkLabel refuses what cannot be stored and shown as one short line.
func checkLabel(what, text string, most int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > most || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fault.Invalid("Give %s as one line of up to %d characters.", what, most)
	}
	return nil
}
