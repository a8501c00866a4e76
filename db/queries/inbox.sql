-- Planning these takes longer than running them, and PostgreSQL keeps a plan only if knowing the arguments would
-- not improve it. So each limit, a page and one more, is written out, and (SELECT @x) hides an argument.
-- OFFSET 0 keeps it from reading all tasks into a hash table.

-- name: ApprovalListFor :many
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.requester = (SELECT @me::text) AND a.for_requester AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
     ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    SELECT anywhere.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && (SELECT @roles_everywhere::text[]) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> (SELECT @me::text) AND NOT (SELECT @me::text) = ANY (a.voters) AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
        ORDER BY a.task, a.n LIMIT 101) AS anywhere
    WHERE cardinality((SELECT @roles_everywhere::text[])) > 0
    UNION ALL
    SELECT here.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && (SELECT @roles::text[]) AND NOT s.roles && (SELECT @roles_everywhere::text[]) AND a.tenant = (SELECT @tenant::text) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> (SELECT @me::text) AND NOT (SELECT @me::text) = ANY (a.voters) AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
        ORDER BY a.task, a.n LIMIT 101) AS here
    WHERE cardinality((SELECT @roles::text[])) > 0
) AS mine ORDER BY task, n LIMIT 101;

-- name: ApprovalCountFor :one
-- ApprovalListFor without the rows, since every page asks.
SELECT count(*) FROM (
    (SELECT 1 FROM approvals a WHERE a.state = 'open' AND NOT a.trial AND a.requester = (SELECT @me::text) AND a.for_requester ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    SELECT 1 FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && (SELECT @roles_everywhere::text[]) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> (SELECT @me::text) AND NOT (SELECT @me::text) = ANY (a.voters)
        ORDER BY a.task, a.n LIMIT 101) AS anywhere
    WHERE cardinality((SELECT @roles_everywhere::text[])) > 0
    UNION ALL
    SELECT 1 FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && (SELECT @roles::text[]) AND NOT s.roles && (SELECT @roles_everywhere::text[]) AND a.tenant = (SELECT @tenant::text) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> (SELECT @me::text) AND NOT (SELECT @me::text) = ANY (a.voters)
        ORDER BY a.task, a.n LIMIT 101) AS here
    WHERE cardinality((SELECT @roles::text[])) > 0
) AS mine;

-- name: ApprovalListForOthers :many
-- What the person asked for, voted on or oversees, less what ApprovalListFor gives them.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.requester = (SELECT @me::text) AND NOT a.for_requester AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
     ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.voters <> '{}' AND a.requester <> (SELECT @me::text) AND (SELECT @me::text) = ANY (a.voters) AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
       AND ((SELECT @oversees_all::boolean) OR (SELECT @oversees_own::boolean) AND a.tenant = (SELECT @tenant::text) OR EXISTS (
           SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && (SELECT @roles_everywhere::text[]) OR t.tenant = (SELECT @tenant::text) AND t.viewers && (SELECT @roles::text[])) OFFSET 0))
     ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    SELECT anywhere.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE NOT s.roles && (SELECT @roles_everywhere::text[]) AND NOT (a.tenant = (SELECT @tenant::text) AND s.roles && (SELECT @roles::text[])) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> (SELECT @me::text) AND NOT (SELECT @me::text) = ANY (a.voters) AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
        ORDER BY a.task, a.n LIMIT 101) AS anywhere
    WHERE (SELECT @oversees_all::boolean)
    UNION ALL
    SELECT here.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE NOT s.roles && (SELECT @roles::text[]) AND a.tenant = (SELECT @tenant::text) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> (SELECT @me::text) AND NOT (SELECT @me::text) = ANY (a.voters) AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
        ORDER BY a.task, a.n LIMIT 101) AS here
    WHERE (SELECT @oversees_own::boolean) AND NOT (SELECT @oversees_all::boolean)
) AS others ORDER BY task, n LIMIT 101;

-- name: ApprovalListUnknown :many
SELECT * FROM approvals a
WHERE a.state = 'open' AND NOT a.trial AND a.kind = 'unknown_outcome' AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
  AND (a.requester = @me OR @staff_of_all::boolean OR @staff_of_own::boolean AND a.tenant = @tenant)
ORDER BY a.task, a.n LIMIT 101;

-- name: ApprovalListClosed :many
-- Someone who has lost a role no longer sees what they decided under it.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state <> 'open' AND NOT a.trial AND a.requester = @me AND (a.task, a.n) < (@before_task::uuid, @before_n::integer)
     ORDER BY a.task DESC, a.n DESC LIMIT 101)
    UNION ALL
    (SELECT a.* FROM votes v JOIN approvals a USING (task, n)
     WHERE v.voter = @me AND a.state <> 'open' AND NOT a.trial
       AND (@oversees_all::boolean OR @oversees_own::boolean AND a.tenant = @tenant OR EXISTS (
           SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && @roles_everywhere::text[] OR t.tenant = @tenant AND t.viewers && @roles::text[]) OFFSET 0))
       AND (v.task, v.n) < (@before_task::uuid, @before_n::integer)
     ORDER BY v.task DESC, v.n DESC LIMIT 101)
) AS closed ORDER BY task DESC, n DESC LIMIT 101;
