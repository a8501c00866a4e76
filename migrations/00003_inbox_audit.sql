-- +goose Up

-- Every list of the inbox is a few short walks along these, however many approvals are of no concern to its reader.
CREATE INDEX approvals_by_roles ON approvals (for_roles, task, n) WHERE state = 'open' AND NOT trial;
CREATE INDEX approvals_by_tenant ON approvals (tenant, for_roles, task, n) WHERE state = 'open' AND NOT trial;
CREATE INDEX approvals_with_votes ON approvals (task, n) WHERE state = 'open' AND NOT trial AND voters <> '{}';
CREATE INDEX approvals_unknown ON approvals (task, n) WHERE state = 'open' AND NOT trial AND kind = 'unknown_outcome';
CREATE INDEX approvals_closed ON approvals (requester, task, n) WHERE state <> 'open' AND NOT trial;

-- The different lists of roles that open approvals wait for. They are few, and this skips from one to the next.
CREATE VIEW awaited AS
WITH RECURSIVE found AS (
    SELECT min(a.for_roles) AS roles FROM approvals a WHERE a.state = 'open' AND NOT a.trial
    UNION ALL
    SELECT (SELECT min(a.for_roles) FROM approvals a WHERE a.state = 'open' AND NOT a.trial AND a.for_roles > found.roles)
    FROM found WHERE found.roles IS NOT NULL
)
SELECT found.roles::text[] AS roles FROM found WHERE found.roles IS NOT NULL;

-- What people decided for others. What they decided for themselves is found by approvals_closed.
CREATE TABLE votes (
    task  uuid NOT NULL,
    n     integer NOT NULL,
    voter text NOT NULL,
    PRIMARY KEY (task, n, voter),
    FOREIGN KEY (task, n) REFERENCES approvals ON DELETE CASCADE
);
CREATE INDEX votes_by_voter ON votes (voter, task, n);

-- Without the punctuation, PostgreSQL's parser takes nothing for an address or a path.
CREATE FUNCTION words_of(content text) RETURNS tsvector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS
$$ SELECT to_tsvector('simple', regexp_replace(content, '[[:punct:]]', ' ', 'g')) $$;
CREATE FUNCTION holding_all(content text) RETURNS tsquery LANGUAGE sql IMMUTABLE PARALLEL SAFE AS
$$ SELECT plainto_tsquery('simple', regexp_replace(content, '[[:punct:]]', ' ', 'g')) $$;

CREATE INDEX audit_by_tenant ON audit (tenant, id);
CREATE INDEX audit_by_action ON audit (action COLLATE "C");
CREATE INDEX audit_by_word ON audit USING gin (words_of(actor || ' ' || actor_name || ' ' || action || ' ' || subject || ' ' || detail));
