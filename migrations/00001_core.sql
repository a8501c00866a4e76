-- +goose Up

-- Configuration: immutable revisions, and one row that points at the live one.
CREATE TABLE revisions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    snapshot   bytea NOT NULL,
    author     text NOT NULL,
    summary    text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE head (
    one      boolean PRIMARY KEY DEFAULT true CONSTRAINT head_is_one_row CHECK (one),
    revision bigint NOT NULL REFERENCES revisions,
    secrets  bytea NOT NULL,
    -- Rises whenever the configuration or a person's access changes. A commit that was decided
    -- under an older stamp is refused, so permission is checked at each call without a read.
    stamp    bigint NOT NULL DEFAULT 1
);

-- A task's log. One row holds the events of one commit, and seq is that of its first event. Every
-- writer inserts at the end that it last saw, so the key lets exactly one of them through.
CREATE TABLE commits (
    task   uuid NOT NULL,
    seq    integer NOT NULL,
    format smallint NOT NULL,
    at     timestamptz NOT NULL,
    events bytea NOT NULL,
    PRIMARY KEY (task, seq)
);
-- Ordinary results are compressed and stay in the row. lz4 is several times faster, where it is built in.
ALTER TABLE commits ALTER events SET STORAGE MAIN;
-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE commits ALTER events SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
-- +goose StatementEnd

-- tasks and approvals are projections of the log, written in the same transaction.
CREATE TABLE tasks (
    id             uuid PRIMARY KEY,
    tenant         text NOT NULL,
    requester      text NOT NULL,
    requester_name text NOT NULL,
    agent          text NOT NULL,
    title          text NOT NULL,
    trial          boolean NOT NULL,
    status         text NOT NULL CONSTRAINT task_status CHECK (status IN ('running', 'waiting', 'finished')),
    outcome        text NOT NULL CONSTRAINT task_outcome CHECK ((outcome <> '') = (status = 'finished')),
    boundary       text NOT NULL,
    conclusion     bytea,
    -- The limit on concurrency under which the task waits, in words.
    delay          text NOT NULL DEFAULT '',
    -- The roles that have been asked to decide something, and so may see the task.
    viewers        text[] NOT NULL,
    open_approvals integer NOT NULL,
    -- A parked task may have a time to wake. Any other is held by a node, or has a job that will claim it.
    wake_at        timestamptz,
    node           text CONSTRAINT task_held CHECK (node IS NULL OR wake_at IS NULL),
    epoch          integer NOT NULL,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL
);
CREATE INDEX tasks_by_requester ON tasks (requester, id) WHERE NOT trial;
CREATE INDEX tasks_by_tenant ON tasks (tenant, id) WHERE NOT trial;
CREATE INDEX tasks_held ON tasks (node) WHERE node IS NOT NULL;
CREATE INDEX tasks_due ON tasks (wake_at) WHERE wake_at IS NOT NULL;

-- By default a fifth of a table may be dead before it is vacuumed, which is much when the dead rows are the wide ones.
ALTER TABLE commits SET (autovacuum_vacuum_scale_factor = 0.02);
ALTER TABLE tasks SET (autovacuum_vacuum_scale_factor = 0.02);

CREATE TABLE submissions (
    requester text NOT NULL,
    key       text NOT NULL,
    digest    bytea NOT NULL,
    task      uuid NOT NULL,
    PRIMARY KEY (requester, key)
);

CREATE TABLE approvals (
    task           uuid NOT NULL,
    n              integer NOT NULL,
    tenant         text NOT NULL,
    requester      text NOT NULL,
    requester_name text NOT NULL,
    agent          text NOT NULL,
    trial          boolean NOT NULL,
    kind           text NOT NULL CONSTRAINT approval_kind
        CHECK (kind IN ('plan', 'amendment', 'write', 'question', 'unknown_outcome', 'budget', 'handover')),
    state          text NOT NULL CONSTRAINT approval_state
        CHECK (state IN ('open', 'approved', 'rejected', 'revised', 'expired', 'withdrawn')),
    summary        text NOT NULL,
    digest         text NOT NULL,
    subject        bytea NOT NULL,
    -- Whose vote is still wanted: the requester's, or that of others who hold one of the roles.
    for_requester  boolean NOT NULL,
    for_roles      text[] NOT NULL,
    voters         text[] NOT NULL,
    opened_at      timestamptz NOT NULL,
    expires_at     timestamptz,
    closed_at      timestamptz CONSTRAINT approval_closed CHECK ((closed_at IS NULL) = (state = 'open')),
    PRIMARY KEY (task, n)
);
CREATE INDEX approvals_of_requester ON approvals (requester, for_requester, task, n) WHERE state = 'open' AND NOT trial;

-- What each tenant has spent on models, for monthly budgets. month is such as '2027-01'.
CREATE TABLE spending (
    tenant text NOT NULL,
    month  text NOT NULL,
    tokens bigint NOT NULL DEFAULT 0,
    cost   double precision NOT NULL DEFAULT 0,
    raises integer NOT NULL DEFAULT 0,
    PRIMARY KEY (month, tenant)
);

-- A node's lease. The tasks and jobs of a node with none are taken over.
CREATE TABLE nodes (
    id         text PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

CREATE TABLE audit (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at         timestamptz NOT NULL DEFAULT now(),
    tenant     text NOT NULL,
    actor      text NOT NULL,
    actor_name text NOT NULL,
    action     text NOT NULL,
    subject    text NOT NULL,
    detail     text NOT NULL
);
