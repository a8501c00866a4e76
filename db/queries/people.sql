-- name: TenantEnsure :exec
INSERT INTO tenants (name) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: UserInsert :exec
INSERT INTO users (id, tenant, email, name, roles, attributes, password) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: UserEnsure :exec
INSERT INTO users (id, tenant, email, name, roles, attributes) VALUES ($1, 'default', $2, $3, '{admin}', '{}') ON CONFLICT DO NOTHING;

-- name: UserGet :one
SELECT * FROM users WHERE id = $1;

-- name: UserGetByEmail :one
SELECT * FROM users WHERE email = $1;

-- name: UserAdminExists :one
SELECT EXISTS (SELECT FROM users WHERE tenant = 'default' AND 'admin' = ANY (roles) AND NOT disabled AND id <> @except_id);

-- name: TokenInsert :exec
INSERT INTO tokens (hash, id, kind, owner, name, expires_at) VALUES ($1, $2, $3, $4, $5, $6);

-- name: TokenOwner :one
SELECT u.* FROM tokens t JOIN users u ON u.id = t.owner
WHERE t.hash = $1 AND t.kind = $2 AND (t.expires_at IS NULL OR t.expires_at > now()) AND NOT u.disabled;

-- name: TokenSpend :one
DELETE FROM tokens WHERE hash = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > now()) RETURNING owner;

-- name: TokenDeleteKind :exec
DELETE FROM tokens WHERE kind = $1;

-- name: SigningKeyList :many
SELECT * FROM signing_keys ORDER BY created_at DESC;

-- name: SigningKeyInsertFirst :exec
INSERT INTO signing_keys (id, sealed) SELECT @id, @sealed WHERE NOT EXISTS (SELECT FROM signing_keys);
