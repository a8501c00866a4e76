// Package postgres runs the embedded cluster, connects to any server, and keeps its schema current.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"bridle/db"
	"bridle/migrations"
)

const defaultPoolSize = 20

// sessionSettings are what the guarantees assume, whatever the server's defaults. They are not start-up
// parameters, which PgBouncer refuses. Both time-outs are shorter than a node's lease, so a node that is
// frozen in a transaction cannot hold up a takeover. Compiling a query takes far longer than any of ours runs.
const sessionSettings = `
SET idle_in_transaction_session_timeout = '5s';
SET lock_timeout = '7s';
SET default_transaction_isolation = 'read committed';
SET jit = off;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// Connect opens a pool, and brings the schema up to date.
func Connect(ctx context.Context, url string, log *slog.Logger) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the database URL cannot be read: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	if config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.ConnConfig.DescriptionCacheCapacity = 0 // each connection would reserve it, and never use it
	}
	if err := migrate(ctx, config.Copy(), Version{}); err != nil {
		return nil, err
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		sendUUIDsAsBytes(conn.TypeMap())
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	watch := &silenceWatch{log: log}
	config.ConnConfig.Tracer, config.PingTimeout = watch, 2*time.Second
	watch.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	return watch.pool, err
}

// A Version is how far a database has been migrated, by Bridle and by River. Zero stands for the latest.
type Version struct {
	Schema int64 `json:"schema"`
	Jobs   int   `json:"jobs"`
}

// MigrateTo brings the schema up to a version and no further, as for the rows of an older backup.
func MigrateTo(ctx context.Context, url string, to Version) error {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return fmt.Errorf("the database URL cannot be read: %w", err)
	}
	return migrate(ctx, config, to)
}

func migrate(ctx context.Context, config *pgxpool.Config, to Version) error {
	config.MaxConns = 3
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer pool.Close()
	// The lock ends with its connection, when the pool closes or the process dies.
	lock, err := pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("the database cannot be reached: %w", err)
	}
	defer lock.Release()
	if _, err := lock.Exec(ctx, "SELECT pg_advisory_lock(hashtext('bridle migrations'))"); err != nil {
		return err
	}

	handle := stdlib.OpenDBFromPool(pool)
	defer handle.Close()
	schema, err := goose.NewProvider(goose.DialectPostgres, handle, migrations.Files)
	if err != nil {
		return err
	}
	stored, known, err := schema.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	} else if stored = max(stored, to.Schema); stored > known {
		return fmt.Errorf("a newer Bridle has used this database (its schema is version %d, and this program knows %d): run that version or a later one", stored, known)
	}
	jobs, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: to.Jobs})
	}
	if err == nil {
		_, err = schema.UpTo(ctx, cmp.Or(to.Schema, known))
	}
	if err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

// InTx runs work in one transaction.
func InTx(ctx context.Context, pool *pgxpool.Pool, work func(*db.Queries) error) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return work(db.New(tx)) })
}

// Violates reports whether err is the breach of a unique constraint of that name.
func Violates(err error, constraint string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.ConstraintName == constraint
}

// NoRow reports whether a query for one row found none.
func NoRow(err error) bool { return errors.Is(err, pgx.ErrNoRows) }
