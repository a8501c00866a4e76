-- name: NodeRenew :exec
INSERT INTO nodes (id, expires_at) VALUES (@id, now() + make_interval(secs => @seconds::float8))
ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at;

-- name: NodeDelete :exec
DELETE FROM nodes WHERE id = @id OR @everyone::boolean OR expires_at < now() - interval '1 hour';

-- name: JobListSuspect :many
-- The running jobs of nodes with no lease, and this node's own older ones, which it may have lost.
SELECT j.id, j.kind, j.args FROM river_job j
WHERE j.state = 'running' AND CASE
    WHEN j.attempted_by[cardinality(j.attempted_by)] = @node::text
        THEN j.attempted_at < now() - make_interval(secs => @seconds::float8) AND j.id <> ALL (@working::bigint[])
    ELSE NOT EXISTS (SELECT FROM nodes n WHERE n.id = j.attempted_by[cardinality(j.attempted_by)] AND n.expires_at > now())
END;

-- name: JobClose :exec
UPDATE river_job SET state = 'cancelled', finalized_at = now() WHERE id = $1 AND state = 'running';

-- name: JobRelease :exec
UPDATE river_job SET state = 'available', scheduled_at = now() WHERE id = $1 AND state = 'running';

-- name: TaskListDue :many
SELECT id FROM tasks WHERE wake_at <= $1 ORDER BY wake_at LIMIT 1000;
