-- name: DeliveryInsert :exec
INSERT INTO deliveries (id, task, run, tenant, destination, type, body, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: DeliveryClaim :many
-- Each destination gives up to its own number of rows, so a backlog for one holds up no other.
UPDATE deliveries SET attempts = attempts + 1, due_at = now() + make_interval(secs => @seconds::float8)
WHERE id = ANY (ARRAY(
    SELECT due.id
    FROM (SELECT unnest(@destinations::text[]) AS name, unnest(@rooms::integer[]) AS room) AS wanted,
    LATERAL (
        SELECT d.id FROM deliveries d WHERE d.destination = wanted.name AND d.due_at <= now()
        ORDER BY d.due_at LIMIT wanted.room FOR UPDATE SKIP LOCKED
    ) AS due
))
RETURNING *;

-- name: DeliverySettle :exec
-- A success always counts. A failure counts only if no later attempt has begun.
UPDATE deliveries SET state = @state, error = @error, attempted_at = now(), due_at = now() + make_interval(secs => sqlc.narg(seconds)::float8)
WHERE id = @id AND (@state = 'delivered' OR attempts = @attempts AND state <> 'delivered');

-- name: DeliveryAbandon :exec
UPDATE deliveries SET state = 'undelivered', error = 'The destination has been removed.', due_at = NULL
WHERE due_at IS NOT NULL AND destination <> ALL (@destinations::text[]) AND (SELECT revision FROM head) = @revision::bigint;

-- name: DeliveryResend :one
UPDATE deliveries SET state = 'pending', due_at = now() WHERE id = $1 RETURNING *;

-- name: DeliveryResendUndelivered :execrows
UPDATE deliveries SET state = 'pending', due_at = now() WHERE destination = $1 AND state = 'undelivered';

-- name: DeliveryListOfTask :many
SELECT * FROM deliveries WHERE task = $1 ORDER BY id;

-- name: DeliveryListUndelivered :many
SELECT * FROM deliveries WHERE destination = @destination AND state = 'undelivered' AND id < @before ORDER BY id DESC LIMIT @most;

-- name: DeliveryCountUndelivered :many
SELECT destination, count(*) FROM deliveries WHERE state = 'undelivered' GROUP BY destination;

-- name: DeliveryRequesterAddress :many
SELECT email FROM users WHERE id = $1 AND NOT disabled;

-- name: DeliveryApproverAddresses :many
-- Those in whose inbox an open approval of the task stands.
SELECT DISTINCT u.email FROM approvals a JOIN users u ON u.tenant IN (a.tenant, 'default') AND NOT u.disabled
WHERE a.task = $1 AND a.state = 'open' AND CASE
    WHEN u.id::text = a.requester THEN a.for_requester
    WHEN u.id::text = ANY (a.voters) THEN false
    WHEN 'default/admin' = ANY (a.for_roles) THEN u.tenant = 'default' AND 'admin' = ANY (u.roles)
    WHEN u.tenant = a.tenant THEN u.roles && a.for_roles
    ELSE EXISTS (SELECT FROM unnest(u.roles) AS role WHERE role = ANY (a.for_roles) AND role IN ('admin', 'approver', 'auditor'))
END;
