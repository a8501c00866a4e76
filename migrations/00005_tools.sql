-- +goose Up

-- When each rate-limited tool was last called, oldest first. It holds nothing of any task.
CREATE TABLE tool_rates (
    tool text PRIMARY KEY,
    sent timestamptz[] NOT NULL
);
