-- +goose Up

-- A draft revision is one that only trials run under. It is never live.
ALTER TABLE revisions ADD COLUMN draft boolean NOT NULL DEFAULT false;
CREATE UNIQUE INDEX revisions_drafted_once ON revisions (sha256(snapshot)) WHERE draft;

CREATE TABLE scenarios (
    name        text PRIMARY KEY,
    description text NOT NULL,
    agent       text NOT NULL,
    tags        text[] NOT NULL,
    repeats     integer NOT NULL,
    file        bytea NOT NULL,
    digest      bytea NOT NULL,
    -- The task that it was made from, and is erased with. A file may name one of another installation.
    from_task   uuid
);

CREATE TABLE drafts (
    name       text PRIMARY KEY,
    file       bytea NOT NULL,
    rest       bytea NOT NULL,
    author     text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE evaluations (
    id          uuid PRIMARY KEY,
    title       text NOT NULL,
    author      text NOT NULL,
    -- What is compared with the live configuration, if anything is.
    candidate   text NOT NULL,
    draft       text NOT NULL,
    scripted    boolean NOT NULL,
    judges      bigint NOT NULL REFERENCES revisions,
    -- Each repeat has a slot, and width of them run at once.
    slots       integer NOT NULL,
    width       integer NOT NULL,
    max_cost    double precision NOT NULL,
    stopped     text NOT NULL DEFAULT '' CONSTRAINT evaluation_stopped CHECK (stopped IN ('', 'cost', 'model', 'person')),
    -- These are stored at the end, so that trends outlast the erasure of trials.
    verdict     text NOT NULL DEFAULT 'running',
    passed      integer NOT NULL DEFAULT 0,
    scored      integer NOT NULL DEFAULT 0,
    created_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);

-- One scenario under one configuration. A baseline is the live side of a comparison.
CREATE TABLE cases (
    evaluation uuid NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    first_slot integer NOT NULL,
    repeats    integer NOT NULL,
    needed     integer NOT NULL,
    baseline   boolean NOT NULL,
    name       text NOT NULL,
    path       text NOT NULL,
    scenario   bytea NOT NULL,
    digest     bytea NOT NULL,
    revision   bigint NOT NULL REFERENCES revisions,
    behaviour  bytea NOT NULL,
    from_task  uuid,
    verdict    text NOT NULL DEFAULT 'running',
    passed     integer NOT NULL DEFAULT 0,
    scored     integer NOT NULL DEFAULT 0,
    PRIMARY KEY (evaluation, first_slot)
);
CREATE INDEX cases_by_name ON cases (name, evaluation) WHERE NOT baseline;
CREATE INDEX cases_by_task ON cases (from_task) WHERE from_task IS NOT NULL;

CREATE TABLE repeats (
    evaluation uuid NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    slot       integer NOT NULL,
    task       uuid NOT NULL UNIQUE REFERENCES tasks ON DELETE CASCADE,
    result     bytea,
    cost       double precision NOT NULL DEFAULT 0,
    -- The model gave no reply.
    unanswered boolean NOT NULL DEFAULT false,
    PRIMARY KEY (evaluation, slot)
);

CREATE TABLE judgements (
    evaluation uuid NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    slot       integer NOT NULL,
    assertion  integer NOT NULL,
    task       uuid NOT NULL UNIQUE REFERENCES tasks ON DELETE CASCADE,
    PRIMARY KEY (evaluation, slot, assertion)
);
