-- name: TaskGet :one
SELECT * FROM tasks WHERE id = $1;

-- name: TaskListOfRequester :many
SELECT * FROM tasks WHERE requester = @requester AND NOT trial AND id < @before ORDER BY id DESC LIMIT @most;

-- name: SubmissionInsert :exec
INSERT INTO submissions (requester, key, digest, task) VALUES ($1, $2, $3, $4);

-- name: SubmissionGet :one
SELECT digest, task FROM submissions WHERE requester = $1 AND key = $2;

-- name: ApprovalListOpenOfTasks :many
-- The inner SELECT hides the list's length. PostgreSQL would otherwise plan this afresh each time, which takes five times as long as running it.
SELECT a.* FROM unnest((SELECT @tasks::uuid[])) AS t (id),
    LATERAL (SELECT * FROM approvals WHERE task = t.id AND state = 'open' ORDER BY n) AS a ORDER BY a.n;
