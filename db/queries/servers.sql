-- name: ServerCredentialGet :one
SELECT sealed FROM server_credentials WHERE server = $1 AND person = $2 AND url = $3;

-- name: ServerCredentialPut :exec
INSERT INTO server_credentials (server, person, url, sealed, owner)
VALUES (@server, @person, @url, @sealed, (SELECT id FROM users WHERE id = @user_id))
ON CONFLICT (server, person) DO UPDATE SET url = excluded.url, sealed = excluded.sealed, busy_until = DEFAULT;

-- name: ServerCredentialLease :one
UPDATE server_credentials SET busy_until = now() + interval '35 seconds'
WHERE server = $1 AND person = $2 AND url = $3 AND busy_until < now() RETURNING sealed;

-- name: ServerCredentialRelease :exec
UPDATE server_credentials SET sealed = @sealed, busy_until = DEFAULT WHERE server = @server AND person = @person AND sealed = @leased;

-- name: ServerCredentialDelete :exec
DELETE FROM server_credentials WHERE server = $1 AND person = $2;

-- name: ServerCredentialRetain :exec
DELETE FROM server_credentials WHERE server || ' ' || url <> ALL (@kept::text[]);

-- name: ServerSignInInsert :exec
WITH expired AS (DELETE FROM server_sign_ins WHERE expires_at < now())
INSERT INTO server_sign_ins (state, started_by, sealed, owner) VALUES (@state, @started_by, @sealed, (SELECT id FROM users WHERE users.id = @user_id));

-- name: ServerSignInTake :one
DELETE FROM server_sign_ins WHERE state = $1 AND started_by = $2 AND expires_at > now() RETURNING sealed;
