-- +goose Up

-- The outbox. A row is written with the events that it tells of, and is its own place in the queue.
CREATE TABLE deliveries (
    id           uuid PRIMARY KEY,
    task         uuid NOT NULL REFERENCES tasks ON DELETE CASCADE,
    run          integer NOT NULL,
    tenant       text NOT NULL,
    destination  text NOT NULL,
    type         text NOT NULL CONSTRAINT delivery_type CHECK (type IN ('task.concluded', 'task.waiting')),
    body         bytea NOT NULL,
    -- pending until an attempt has ended; skipped when there was no longer anyone to tell.
    state        text NOT NULL DEFAULT 'pending'
        CONSTRAINT delivery_state CHECK (state IN ('pending', 'delivered', 'undelivered', 'skipped')),
    attempts     integer NOT NULL DEFAULT 0,
    error        text NOT NULL DEFAULT '',
    created_at   timestamptz NOT NULL,
    attempted_at timestamptz,
    -- When the next attempt is due. Claiming a row moves it past that attempt's time limit.
    due_at       timestamptz DEFAULT now()
        CONSTRAINT delivery_due CHECK (state = 'undelivered' OR (due_at IS NOT NULL) = (state = 'pending'))
);
CREATE INDEX deliveries_of_task ON deliveries (task);
CREATE INDEX deliveries_due ON deliveries (destination, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_undelivered ON deliveries (destination, id) WHERE state = 'undelivered';

-- Where each configured schedule stands.
CREATE TABLE schedules (
    name      text PRIMARY KEY,
    -- The cron line and zone that due_at was worked out from.
    timing    text NOT NULL,
    due_at    timestamptz NOT NULL,
    last_at   timestamptz,
    last_task uuid REFERENCES tasks ON DELETE SET NULL,
    -- Why the last time started no task, if it did not.
    note      text NOT NULL DEFAULT ''
);

-- A restored copy has a row here, and does no work until an admin removes it.
CREATE TABLE pause (
    one          boolean PRIMARY KEY DEFAULT true CONSTRAINT pause_is_one_row CHECK (one),
    backed_up_at timestamptz NOT NULL
);
