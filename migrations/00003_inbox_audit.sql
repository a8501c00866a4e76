-- +goose Up

CREATE INDEX approvals_open ON approvals (task, n) WHERE state = 'open' AND NOT trial;
CREATE INDEX approvals_unknown ON approvals (task, n) WHERE state = 'open' AND NOT trial AND kind = 'unknown_outcome';
CREATE INDEX approvals_closed ON approvals (requester, task, n) WHERE state <> 'open' AND NOT trial;
-- What a requester decided alone is found by the index above.
CREATE INDEX approvals_by_voter ON approvals USING gin (voters) WHERE state <> 'open' AND NOT trial AND NOT voters <@ ARRAY[requester];

CREATE INDEX audit_by_tenant ON audit (tenant, id);
