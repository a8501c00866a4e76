-- +goose Up

CREATE TABLE tenants (
    name       text PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO tenants (name) VALUES ('default');

CREATE TABLE users (
    id         uuid PRIMARY KEY,
    tenant     text NOT NULL REFERENCES tenants,
    email      text NOT NULL CONSTRAINT user_email_taken UNIQUE,
    name       text NOT NULL,
    roles      text[] NOT NULL,
    attributes jsonb NOT NULL,
    password   text NOT NULL DEFAULT '',
    disabled   boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX users_by_tenant ON users (tenant, email);

-- +goose StatementBegin
CREATE FUNCTION raise_stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE head SET stamp = stamp + 1;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER access_changed AFTER UPDATE ON users FOR EACH ROW
    WHEN ((OLD.tenant, OLD.email, OLD.roles, OLD.attributes, OLD.disabled)
        IS DISTINCT FROM (NEW.tenant, NEW.email, NEW.roles, NEW.attributes, NEW.disabled))
    EXECUTE FUNCTION raise_stamp();
CREATE TRIGGER access_ended AFTER DELETE ON users FOR EACH STATEMENT EXECUTE FUNCTION raise_stamp();

-- Sessions, API tokens and one-time links. Only a token's hash is kept.
CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    id         uuid NOT NULL UNIQUE,
    kind       text NOT NULL CONSTRAINT token_kind CHECK (kind IN ('session', 'api', 'setup', 'password')),
    owner      uuid REFERENCES users ON DELETE CASCADE CONSTRAINT token_owner CHECK ((owner IS NULL) = (kind = 'setup')),
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    -- A service token names the tenants and roles that it may assert for its customers.
    tenants    text[],
    roles      text[] CONSTRAINT token_service CHECK ((roles IS NULL) = (tenants IS NULL) AND (roles IS NULL OR kind = 'api'))
);
CREATE INDEX tokens_by_owner ON tokens (owner);

-- Who a user is at an OpenID Connect provider, with the roles that their groups there last gave them.
CREATE TABLE user_subjects (
    issuer  text NOT NULL,
    subject text NOT NULL,
    owner   uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    roles   text[] NOT NULL,
    PRIMARY KEY (issuer, subject),
    CONSTRAINT user_has_one_subject UNIQUE (owner, issuer)
);

-- Tries at a password, by the hash of an email or of an address.
CREATE TABLE password_tries (
    key     bytea PRIMARY KEY,
    tries   integer NOT NULL,
    ends_at timestamptz NOT NULL
);
CREATE INDEX password_tries_by_end ON password_tries (ends_at);

CREATE TABLE signing_keys (
    id         text PRIMARY KEY,
    sealed     bytea NOT NULL,
    signs_from timestamptz NOT NULL DEFAULT now(),
    created_at timestamptz NOT NULL DEFAULT now()
);
