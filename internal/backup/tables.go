package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"bridle/internal/postgres"
)

// A Table is one table of a backup. Its rows are in the text format of COPY.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

func (t Table) entry() string { return "tables/" + t.Name }
func (t Table) ident() string { return pgx.Identifier{t.Name}.Sanitize() }

func (t Table) withColumns() string {
	columns := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		columns[i] = pgx.Identifier{name}.Sanitize()
	}
	return t.ident() + " (" + strings.Join(columns, ", ") + ")"
}

const (
	// Migrating fills the first two tables that are left out, and the others describe running nodes.
	listTables = `
		SELECT c.relname::text, array_agg(a.attname::text ORDER BY a.attnum), 0::bigint
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
		WHERE c.relnamespace = to_regnamespace(quote_ident(current_schema())) AND c.relkind = 'r'
			AND c.relname NOT IN ('goose_db_version', 'river_migration', 'river_leader', 'nodes')
		GROUP BY c.relname ORDER BY c.relname`
	listSequences = `
		SELECT coalesce(jsonb_object_agg(sequencename, last_value), '{}') FROM pg_sequences
		WHERE schemaname = current_schema() AND last_value IS NOT NULL AND sequencename NOT LIKE 'goose%'`
	readVersion = `SELECT (SELECT max(version_id) FROM goose_db_version), (SELECT max(version) FROM river_migration)`
	// Tables may refer to each other in a circle, and only a superuser can switch their keys off.
	listForeignKeys = `
		SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
		FROM pg_constraint WHERE contype = 'f' AND connamespace = to_regnamespace(quote_ident(current_schema()))`
)

func versionOf(ctx context.Context, tx pgx.Tx) (v postgres.Version, err error) {
	err = tx.QueryRow(ctx, readVersion).Scan(&v.Schema, &v.Jobs)
	return v, err
}

func (m *Manifest) writeTables(ctx context.Context, tx pgx.Tx, archive *zip.Writer) (err error) {
	if m.Version, err = versionOf(ctx, tx); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, listTables) // its error comes with the rows
	if m.Tables, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Table]); err != nil {
		return err
	}
	for i, table := range m.Tables {
		entry, err := archive.Create(table.entry())
		if err != nil {
			return err
		}
		copied, err := tx.Conn().PgConn().CopyTo(ctx, entry, "COPY "+table.withColumns()+" TO STDOUT")
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", table.Name, err)
		}
		m.Tables[i].Rows = copied.RowsAffected()
	}
	return tx.QueryRow(ctx, listSequences).Scan(&m.Sequences)
}

func (m Manifest) restoreTables(ctx context.Context, tx pgx.Tx, archive *zip.Reader) error {
	if version, err := versionOf(ctx, tx); err != nil {
		return err
	} else if version != m.Version {
		return errors.New("this database has the tables of a later version than the backup: restore into an empty one")
	}
	var before, after pgx.Batch
	var drop, add string
	keys, _ := tx.Query(ctx, listForeignKeys) // its error comes with the rows
	if _, err := pgx.ForEachRow(keys, []any{&drop, &add}, func() error { before.Queue(drop); after.Queue(add); return nil }); err != nil {
		return err
	}
	for _, table := range m.Tables {
		before.Queue("ALTER TABLE " + table.ident() + " DISABLE TRIGGER USER")
		before.Queue("DELETE FROM " + table.ident()) // what migrating put there
		after.Queue("ALTER TABLE " + table.ident() + " ENABLE TRIGGER USER")
		after.Queue("ANALYZE " + table.ident())
	}
	for name, last := range m.Sequences {
		after.Queue("SELECT setval($1::text::regclass, $2)", pgx.Identifier{name}.Sanitize(), last)
	}
	if err := tx.SendBatch(ctx, &before).Close(); err != nil {
		return err
	}
	for _, table := range m.Tables {
		if err := table.restore(ctx, tx, archive); err != nil {
			return fmt.Errorf("restore the table %s: %w", table.Name, err)
		}
	}
	return tx.SendBatch(ctx, &after).Close()
}

func (t Table) restore(ctx context.Context, tx pgx.Tx, archive *zip.Reader) error {
	entry, err := archive.Open(t.entry())
	if err != nil {
		return err
	}
	defer entry.Close()
	copied, err := tx.Conn().PgConn().CopyFrom(ctx, entry, "COPY "+t.withColumns()+" FROM STDIN")
	if err == nil && copied.RowsAffected() != t.Rows {
		return fmt.Errorf("the backup has %d of its %d rows", copied.RowsAffected(), t.Rows)
	}
	return err
}
