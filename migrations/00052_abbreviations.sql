-- +goose Up

-- How many bytes a commit's abbreviations saved, so that a reader knows its real size before fetching it.
ALTER TABLE commits ADD COLUMN saved integer NOT NULL DEFAULT 0;
