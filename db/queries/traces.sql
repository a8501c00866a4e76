-- name: TraceBacklogAdd :exec
INSERT INTO trace_backlog (task) VALUES ($1);

-- name: TraceBacklogSize :one
SELECT count(*), coalesce(extract(epoch FROM now() - min(at)), 0)::float8 AS seconds FROM trace_backlog;

-- name: TraceBacklogTake :many
-- The newest first, since those are what someone is about to look for.
WITH taken AS (
    DELETE FROM trace_backlog WHERE id = ANY (ARRAY(SELECT id FROM trace_backlog ORDER BY id DESC LIMIT @most)) RETURNING task
)
SELECT DISTINCT t.id, coalesce(x.seq, 0)::integer AS seq
FROM taken JOIN tasks t ON t.id = taken.task LEFT JOIN traces x ON x.task = t.id;

-- name: TraceLock :exec
-- Indexing and erasure take turns across all nodes, so nothing is counted twice or indexed once erased.
SELECT pg_advisory_xact_lock(hashtext('bridle.traces'));

-- name: TracePut :exec
INSERT INTO traces (task, seq, boundary, tokens, cost, terms) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (task) DO UPDATE
SET seq = excluded.seq, boundary = excluded.boundary, tokens = excluded.tokens, cost = excluded.cost, terms = excluded.terms;

-- name: SearchPlanAfresh :exec
-- The best plan for a search depends on which filters it has. Any plan but a walk may read a whole table.
SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('enable_seqscan', 'off', true),
       set_config('enable_mergejoin', 'off', true), set_config('enable_hashjoin', 'off', true),
       set_config('max_parallel_workers_per_gather', '0', true);

-- name: TraceListHolding :many
SELECT task FROM traces WHERE terms @> @terms::bigint[] LIMIT @most;

-- name: TraceEdge :one
SELECT t.id FROM tasks t WHERE NOT t.trial AND t.id >= @first AND t.id < @before AND (@tenant::text = '' OR t.tenant = @tenant)
ORDER BY t.id DESC OFFSET @back LIMIT 1;

-- name: TraceSearch :many
SELECT t.id, t.tenant, t.requester, t.requester_name, t.agent, t.title, t.status, t.outcome, t.created_at,
       coalesce(x.boundary, '')::text AS boundary, coalesce(x.tokens, 0)::bigint AS tokens, coalesce(x.cost, 0)::float8 AS cost
FROM tasks t LEFT JOIN traces x ON x.task = t.id
WHERE NOT t.trial AND t.id >= @first AND t.id < @before
  AND (@tenant::text = '' OR t.tenant = @tenant)
  AND (@oversees::boolean OR t.requester = @reader OR t.viewers && @roles::text[])
  AND (cardinality(@terms::bigint[]) = 0 OR (x.terms @> @terms::bigint[]) IS TRUE) -- IS TRUE keeps the index of terms out of it
  AND (cardinality(@among::uuid[]) = 0 OR t.id = ANY (@among::uuid[]))
  AND (sqlc.narg(task)::uuid IS NULL OR t.id = sqlc.narg(task)::uuid)
  AND (@name::text = '' OR strpos(lower(t.requester_name), lower(@name::text)) > 0)
  AND (@min_cost::float8 = 0 OR x.cost >= @min_cost::float8)
  AND (NOT @undelivered::boolean OR t.id = ANY (ARRAY(SELECT d.task FROM deliveries d WHERE d.state = 'undelivered')))
ORDER BY t.id DESC LIMIT @most;

-- name: TraceTotalsAdd :exec
INSERT INTO trace_totals AS old (measure, tenant, day, agent, label, n, tokens, amount)
SELECT unnest(@measures::text[]), unnest(@tenants::text[]), unnest(@days::timestamptz[]), unnest(@agents::text[]),
       unnest(@labels::text[]), unnest(@ns::bigint[]), unnest(@tokens::bigint[]), unnest(@amounts::float8[])
ON CONFLICT (measure, tenant, day, agent, label) DO UPDATE
SET n = old.n + excluded.n, tokens = old.tokens + excluded.tokens, amount = old.amount + excluded.amount;

-- name: TraceTotalsSum :many
SELECT measure, agent, label, sum(n)::bigint AS n, sum(tokens)::bigint AS tokens, sum(amount)::float8 AS amount
FROM trace_totals WHERE measure = ANY (@measures::text[]) AND tenant = @tenant AND day >= @since
GROUP BY measure, agent, label ORDER BY measure, agent, label;

-- name: TraceTotalsByDay :many
SELECT day, label, sum(n)::bigint AS n
FROM trace_totals WHERE measure = @measure AND tenant = @tenant AND day >= @since GROUP BY day, label;

-- name: TraceTotalsByTenant :many
SELECT tenant, sum(n)::bigint AS n, sum(tokens)::bigint AS tokens, sum(amount)::float8 AS amount
FROM trace_totals WHERE measure = @measure AND tenant <> '' AND day >= @since
GROUP BY tenant ORDER BY 4 DESC, 3 DESC LIMIT @most;

-- name: TraceGauges :one
SELECT (SELECT count(*) FROM tasks WHERE node IS NOT NULL) AS running,
       (SELECT count(*) FROM approvals WHERE state = 'open' AND NOT trial) AS waiting,
       (SELECT count(*) FROM approvals WHERE state = 'open' AND NOT trial AND kind = 'unknown_outcome') AS unknown,
       (SELECT count(*) FROM deliveries WHERE state = 'undelivered') AS undelivered,
       (SELECT count(*) FROM trace_backlog) AS unindexed;

-- name: EvaluationExpire :exec
DELETE FROM evaluations WHERE finished_at < $1;
