-- +goose Up

-- The tasks that have events which search and the totals do not have yet. A row is only ever added
-- or removed, so a commit never waits for the indexer.
CREATE TABLE trace_backlog (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task uuid NOT NULL,
    at   timestamptz NOT NULL DEFAULT now()
);

-- What search knows of a task, up to the event seq.
CREATE TABLE traces (
    task     uuid PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    seq      integer NOT NULL,
    boundary text NOT NULL,
    tokens   bigint NOT NULL,
    cost     float8 NOT NULL,
    -- Words, and facets such as 'tool:shell', so that one index serves any mix of filters. Each is kept
    -- as its 64-bit FNV-1a hash, which is shorter than most and quicker to compare.
    terms    bigint[] NOT NULL
);
CREATE INDEX traces_by_term ON traces USING gin (terms);
CREATE INDEX traces_by_cost ON traces (cost) WHERE cost > 0;

-- Counts for the overview and the metrics. They hold nothing of a task or a person, and so outlast erasure.
CREATE TABLE trace_totals (
    measure text NOT NULL,
    -- '' is the sum of all tenants.
    tenant  text NOT NULL,
    day     timestamptz NOT NULL,
    agent   text NOT NULL,
    label   text NOT NULL,
    n       bigint NOT NULL,
    tokens  bigint NOT NULL,
    -- Dollars or seconds, as the measure has it.
    amount  float8 NOT NULL,
    PRIMARY KEY (measure, tenant, day, agent, label)
);

-- What is left to do for an erased task. Its lasting record is in the audit log.
CREATE TABLE erasures (
    task          uuid PRIMARY KEY,
    at            timestamptz NOT NULL DEFAULT now(),
    files_removed boolean NOT NULL DEFAULT false
);
CREATE INDEX erasures_by_age ON erasures (at);
CREATE INDEX erasures_with_files ON erasures (task) WHERE NOT files_removed;

CREATE INDEX submissions_of_task ON submissions (task);
CREATE INDEX tasks_on_trial_by_tenant ON tasks (tenant, id) WHERE trial;
