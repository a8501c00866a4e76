-- name: AuditInsert :exec
INSERT INTO audit (tenant, actor, actor_name, action, subject, detail) VALUES ($1, $2, $3, $4, $5, $6);

-- name: AuditList :many
SELECT a.*, coalesce((SELECT u.email FROM users u
    WHERE u.id = CASE WHEN a.subject ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN a.subject::uuid END), '')::text AS subject_email
FROM audit a
WHERE a.id < @before AND @tenant::text IN ('', a.tenant) AND starts_with(a.action, @action::text) AND a.at >= @since AND a.at < @until
  AND (@words::text = '' OR @person::text IN (a.actor, a.subject)
       OR strpos(lower(a.actor_name || ' ' || a.action || ' ' || a.subject || ' ' || a.detail), lower(@words::text)) > 0)
ORDER BY a.id DESC LIMIT @most;
