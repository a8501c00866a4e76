-- name: CommitList :many
-- If together they are larger than the caller has room for, it gets only their size.
SELECT seq, format, at, (CASE WHEN sum(octet_length(events) + saved) OVER () <= @room::bigint THEN events END)::bytea AS events,
    (sum(octet_length(events) + saved) OVER ())::bigint AS bytes
FROM commits WHERE task = @task AND seq >= @seq ORDER BY seq;

-- name: CommitGetLast :one
SELECT sqlc.embed(t), c.seq, c.events FROM tasks t JOIN commits c ON c.task = t.id WHERE t.id = $1 ORDER BY c.seq DESC LIMIT 1;

-- name: CommitGet :one
SELECT at, events FROM commits WHERE task = $1 AND seq = $2;

-- name: CommitAppend :exec
-- A stale access version breaks NOT NULL, so that it undoes the whole batch, as a taken key does.
INSERT INTO commits (task, seq, format, at, saved, events)
VALUES (@task, @seq, @format, @at, @saved, CASE WHEN @access_version::bigint IN (0, (SELECT access_version FROM head)) THEN @events::bytea END);

-- name: GroupLimitWaits :exec
-- A commit that must wait for a lock then rolls back the transaction that it shares, and does not hold the others up.
SELECT set_config('lock_timeout', '50ms', true);

-- name: PartInsert :exec
INSERT INTO parts (task, key, bytes) SELECT t.id, @key, @bytes FROM tasks t WHERE t.id = @task ON CONFLICT DO NOTHING;

-- name: PartGet :one
SELECT bytes FROM parts WHERE task = $1 AND key = $2;
