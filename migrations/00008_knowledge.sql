-- +goose Up

CREATE TABLE documents (
    id         uuid PRIMARY KEY,
    -- '*' is every tenant.
    tenant     text NOT NULL,
    collection text NOT NULL,
    name       text NOT NULL,
    -- A reader needs one of the roles, if there are any, and every NAME=VALUE of the attributes.
    roles      text[] NOT NULL,
    attributes text[] NOT NULL,
    UNIQUE (tenant, collection, name)
);

CREATE TABLE document_versions (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    document      uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    n             integer NOT NULL,
    label         text NOT NULL,
    title         text NOT NULL,
    digest        bytea NOT NULL,
    author        text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    -- The dates that its author gave.
    effective     timestamptz,
    ends_at       timestamptz,
    -- It takes over at the later of its effective date and its upload, until the next one does.
    starts_at     timestamptz NOT NULL,
    superseded_at timestamptz,
    passages      integer NOT NULL,
    words         integer NOT NULL DEFAULT 0,
    language      text NOT NULL DEFAULT '',
    -- The model of which all its passages have embeddings. One node works on that until claimed_until.
    embedded_with text NOT NULL DEFAULT '',
    claimed_until timestamptz NOT NULL DEFAULT now(),
    problem       text NOT NULL DEFAULT '',
    UNIQUE (document, n)
);

CREATE TABLE passages (
    version bigint NOT NULL REFERENCES document_versions ON DELETE CASCADE,
    n       integer NOT NULL,
    heading text NOT NULL,
    body    text NOT NULL,
    PRIMARY KEY (version, n)
);

-- An inverted index of our own, since PostgreSQL's ranking does not know how rare a word is. The arrays
-- run side by side: the passages that hold the term, how often each does, and how long each is.
CREATE TABLE postings (
    version  bigint NOT NULL REFERENCES document_versions ON DELETE CASCADE,
    term     text COLLATE "C" NOT NULL,
    passages integer[] NOT NULL,
    counts   integer[] NOT NULL,
    lengths  integer[] NOT NULL,
    PRIMARY KEY (version, term)
);
CREATE INDEX postings_by_term ON postings (term);

-- Plain arrays of length 1, so that the schema and its backups are the same with and without pgvector.
CREATE TABLE embeddings (
    version     bigint NOT NULL REFERENCES document_versions ON DELETE CASCADE,
    n           integer NOT NULL,
    model       text NOT NULL,
    coordinates real[] NOT NULL,
    PRIMARY KEY (version, n)
);
ALTER TABLE embeddings ALTER coordinates SET STORAGE MAIN;

CREATE VIEW versions_in_force AS
SELECT v.id, v.passages, v.words, v.embedded_with, d.collection, d.tenant, d.roles, d.attributes
FROM documents d JOIN document_versions v ON v.document = d.id
WHERE v.starts_at <= now() AND (v.superseded_at IS NULL OR v.superseded_at > now()) AND (v.ends_at IS NULL OR v.ends_at > now());

-- The one access rule, which is part of every search.
CREATE FUNCTION may_read(tenant text, roles text[], attributes text[], reader_tenant text, reader_roles text[], reader_attributes text[])
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE AS
'SELECT tenant IN (reader_tenant, ''*'') AND (roles = ''{}'' OR roles && reader_roles) AND attributes <@ reader_attributes';

CREATE TABLE memories (
    id         uuid PRIMARY KEY,
    tenant     text NOT NULL,
    -- A person's key, or '' for a fact that the tenant shares. account is that person's, if they have one.
    person     text NOT NULL,
    account    uuid REFERENCES users ON DELETE CASCADE,
    roles      text[] NOT NULL,
    subject    text NOT NULL,
    fact       text NOT NULL,
    origin     text NOT NULL,
    task       uuid REFERENCES tasks ON DELETE CASCADE,
    updated_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    UNIQUE (person, tenant, subject)
);
CREATE INDEX memories_by_account ON memories (account) WHERE account IS NOT NULL;
CREATE INDEX memories_by_task ON memories (task) WHERE task IS NOT NULL;
CREATE INDEX memories_by_expiry ON memories (expires_at);
