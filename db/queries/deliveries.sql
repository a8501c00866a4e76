-- name: DeliveryInsert :exec
INSERT INTO deliveries (id, task, run, tenant, destination, type, body, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: DeliveryClaim :many
-- Each destination gives up to its own number of rows, so a backlog for one holds up no other. One that is paced gives its oldest, in its turn.
WITH turns AS (
    UPDATE paces p SET next_at = now() + make_interval(secs => @seconds::float8), taken = true
    WHERE p.destination = ANY (@destinations::text[]) AND p.ends_at > now() AND p.next_at <= now()
      AND EXISTS (SELECT FROM deliveries d WHERE d.destination = p.destination AND d.due_at <= now())
    RETURNING p.destination
)
UPDATE deliveries SET attempts = attempts + 1, sending = true, due_at = now() + make_interval(secs => @seconds::float8)
WHERE id = ANY (ARRAY(
    SELECT due.id
    FROM (SELECT unnest(@destinations::text[]) AS name, unnest(@rooms::integer[]) AS room) AS wanted,
    LATERAL (
        SELECT d.id FROM deliveries d WHERE d.destination = wanted.name AND d.due_at <= now()
        ORDER BY d.due_at LIMIT wanted.room FOR UPDATE SKIP LOCKED
    ) AS due
    WHERE NOT EXISTS (SELECT FROM paces p WHERE p.destination = wanted.name AND p.ends_at > now())
    UNION ALL
    SELECT oldest.id FROM turns, LATERAL (
        SELECT d.id FROM deliveries d WHERE d.destination = turns.destination AND d.due_at <= now()
        ORDER BY d.created_at LIMIT 1 FOR UPDATE SKIP LOCKED
    ) AS oldest
))
RETURNING *;

-- name: DeliverySettle :one
-- A success always counts. A failure counts only if no later attempt has begun. It reports whether that ended a paced destination's turn.
WITH settled AS (
    UPDATE deliveries d SET state = @state, error = @error, done = @done, sending = false, attempts = d.attempts - (@state::text = 'pending')::integer,
        attempted_at = now(), due_at = now() + make_interval(secs => sqlc.narg(seconds)::float8)
    WHERE d.id = @id AND (@state = 'delivered' OR d.attempts = @attempts AND d.state <> 'delivered')
    RETURNING d.destination
), ended AS (
    UPDATE paces p SET next_at = now() + make_interval(secs => @gap::float8), taken = false
    WHERE p.taken AND p.destination IN (SELECT destination FROM settled) RETURNING 1
)
SELECT EXISTS (SELECT FROM ended);

-- name: DeliverySlowDown :exec
-- Nothing is sent for the wait, and then one message at a time for a minute.
INSERT INTO paces AS p (destination, next_at, ends_at)
VALUES (@destination, now() + make_interval(secs => @seconds::float8), now() + make_interval(mins => 1, secs => @seconds::float8))
ON CONFLICT (destination) DO UPDATE SET next_at = excluded.next_at, taken = false, ends_at = greatest(p.ends_at, excluded.ends_at);

-- name: DeliveryFollowConfiguration :exec
-- Gives up on the destinations that are gone, and paces for good those whose kind asks for it. A node that has not seen the live revision changes nothing.
WITH live AS (SELECT FROM head WHERE revision = @revision::bigint),
abandoned AS (
    UPDATE deliveries SET state = 'undelivered', error = 'The destination has been removed.', due_at = NULL, sending = false
    WHERE due_at IS NOT NULL AND destination <> ALL (@destinations::text[]) AND EXISTS (SELECT FROM live)
), unpaced AS (DELETE FROM paces WHERE ends_at = 'infinity' AND destination <> ALL (@paced::text[]) AND EXISTS (SELECT FROM live))
INSERT INTO paces (destination, ends_at) SELECT unnest(@paced::text[]), 'infinity' FROM live
ON CONFLICT (destination) DO UPDATE SET ends_at = excluded.ends_at;

-- name: DeliveryLock :one
SELECT * FROM deliveries WHERE id = $1 FOR UPDATE;

-- name: DeliveryResend :one
UPDATE deliveries SET state = 'pending', due_at = now(), done = CASE WHEN state = 'delivered' THEN '{}' ELSE done END WHERE id = $1 RETURNING *;

-- name: DeliveryResendUndelivered :execrows
UPDATE deliveries SET state = 'pending', due_at = now()
WHERE destination = $1 AND state = 'undelivered' AND NOT sending;

-- name: DeliveryEndWait :exec
UPDATE paces SET next_at = least(next_at, now()) WHERE destination = $1 AND NOT taken;

-- name: DeliveryListOfTask :many
SELECT * FROM deliveries WHERE task = $1 ORDER BY id;

-- name: DeliveryListUndelivered :many
SELECT * FROM deliveries WHERE destination = @destination AND state = 'undelivered' AND id < @before ORDER BY id DESC LIMIT @most;

-- name: DeliveryCountUndelivered :many
SELECT destination, count(*) FROM deliveries WHERE state = 'undelivered' AND (@tenant::text = '' OR tenant = @tenant)
GROUP BY destination ORDER BY 2 DESC;

-- name: DeliveryCountPending :many
SELECT destination, count(*) FROM deliveries WHERE due_at IS NOT NULL AND state = 'pending' GROUP BY destination;

-- name: DeliveryRequesterAddress :many
SELECT email FROM users WHERE id = $1 AND NOT disabled;

-- name: DeliveryCandidates :many
-- All who could be among those for whom an approval waits.
SELECT * FROM users WHERE tenant IN (@tenant, 'default') AND (id = @requester OR roles && @roles::text[]);
