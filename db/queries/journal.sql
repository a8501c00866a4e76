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

-- name: CommitAppendMany :many
-- The events come end to end, and last, since pgx would otherwise copy them many times over.
INSERT INTO commits (task, seq, format, at, saved, events)
SELECT b.task, b.seq, @format, b.at, b.saved, substr(joined.events, b.start, b.size)
FROM (SELECT unnest(@tasks::uuid[]) AS task, unnest(@seqs::integer[]) AS seq, unnest(@ats::timestamptz[]) AS at, unnest(@saved::integer[]) AS saved,
             unnest(@starts::integer[]) AS start, unnest(@sizes::integer[]) AS size, unnest(@access_versions::bigint[]) AS access_version) AS b,
     (SELECT @events::bytea AS events) AS joined
WHERE b.access_version IN (0, (SELECT access_version FROM head))
ON CONFLICT DO NOTHING
RETURNING task;

-- name: PartInsert :exec
INSERT INTO parts (task, key, bytes) SELECT t.id, @key, @bytes FROM tasks t WHERE t.id = @task ON CONFLICT DO NOTHING;

-- name: PartGet :one
SELECT bytes FROM parts WHERE task = $1 AND key = $2;
