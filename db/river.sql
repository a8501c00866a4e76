-- River makes this table itself. sqlc needs the columns that Bridle's queries use.
CREATE TABLE river_job (
    id           bigint PRIMARY KEY,
    args         jsonb NOT NULL,
    state        text NOT NULL,
    attempted_by text[],
    attempted_at timestamptz,
    scheduled_at timestamptz NOT NULL
);
