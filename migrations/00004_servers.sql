-- +goose Up

-- What signing in to an MCP server has granted. person is empty for the server's own credential.
CREATE TABLE server_credentials (
    server       text NOT NULL,
    person       text NOT NULL,
    url          text NOT NULL,
    owner        uuid REFERENCES users ON DELETE CASCADE,
    sealed       bytea NOT NULL,
    -- A lease, since a refresh takes longer than a transaction may stay idle.
    busy_until   timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (server, person)
);
CREATE INDEX server_credentials_by_owner ON server_credentials (owner);

-- Sign-ins whose browser is away at an authorization server.
CREATE TABLE server_sign_ins (
    state      text PRIMARY KEY,
    started_by text NOT NULL,
    owner      uuid REFERENCES users ON DELETE CASCADE,
    sealed     bytea NOT NULL,
    expires_at timestamptz NOT NULL DEFAULT now() + interval '15 minutes'
);
