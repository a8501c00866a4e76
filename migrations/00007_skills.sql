-- +goose Up

-- Revisions name these by digest. They are kept for good, so an old trace has the files that its run had.
CREATE TABLE skill_bundles (
    digest  text PRIMARY KEY,
    archive bytea NOT NULL
);
