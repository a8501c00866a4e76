-- ToolRateTake counts a call, unless the span already holds as many as are allowed.
-- name: ToolRateTake :execrows
INSERT INTO tool_rates AS r (tool, sent) VALUES (@tool, ARRAY[clock_timestamp()])
ON CONFLICT (tool) DO UPDATE SET sent = r.sent[cardinality(r.sent) - sqlc.arg(calls)::integer + 2 : cardinality(r.sent)] || clock_timestamp()
WHERE coalesce(r.sent[cardinality(r.sent) - sqlc.arg(calls)::integer + 1] <= clock_timestamp() - make_interval(secs => sqlc.arg(seconds)::float8), true);

-- name: ToolRateWait :one
SELECT coalesce(extract(epoch FROM sent[cardinality(sent) - sqlc.arg(calls)::integer + 1] - clock_timestamp()) + sqlc.arg(seconds)::float8, 0)::float8
FROM tool_rates WHERE tool = @tool;

-- ToolCallers finds which of the latest tasks have a text in their log. Calls have no index, which would cost every step.
-- name: ToolCallers :many
SELECT t.id FROM (SELECT id, trial FROM tasks ORDER BY id DESC LIMIT 300) t
WHERE NOT t.trial AND EXISTS (SELECT FROM commits c WHERE c.task = t.id AND position(sqlc.arg(needle)::bytea IN c.events) > 0)
ORDER BY t.id DESC LIMIT 5;

-- name: RevisionHistory :many
SELECT id, author, summary, created_at FROM revisions WHERE id < @before AND NOT draft AND strpos(summary, sqlc.arg(about)::text) > 0 ORDER BY id DESC LIMIT sqlc.arg(most)::integer;
