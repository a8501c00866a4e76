-- name: AuditInsert :exec
INSERT INTO audit (tenant, actor, actor_name, action, subject, detail) VALUES ($1, $2, $3, $4, $5, $6);
