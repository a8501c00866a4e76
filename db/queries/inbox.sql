-- Each limit is a page and one more. It is written out, since with a parameter PostgreSQL plans every call afresh.
-- OFFSET 0 keeps it from reading all tasks into a hash table.

-- name: ApprovalListFor :many
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.requester = @me AND a.for_requester AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
     ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    SELECT anywhere.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && @roles_everywhere::text[] AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> @me AND NOT @me::text = ANY (a.voters) AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
        ORDER BY a.task, a.n LIMIT 101) AS anywhere
    WHERE cardinality(@roles_everywhere::text[]) > 0
    UNION ALL
    SELECT here.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && @roles::text[] AND NOT s.roles && @roles_everywhere::text[] AND a.tenant = @tenant AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> @me AND NOT @me::text = ANY (a.voters) AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
        ORDER BY a.task, a.n LIMIT 101) AS here
    WHERE cardinality(@roles::text[]) > 0
) AS mine ORDER BY task, n LIMIT 101;

-- name: ApprovalCountFor :one
-- ApprovalListFor without the rows, since every page asks.
SELECT count(*) FROM (
    (SELECT 1 FROM approvals a WHERE a.state = 'open' AND NOT a.trial AND a.requester = @me AND a.for_requester ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    SELECT 1 FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && @roles_everywhere::text[] AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> @me AND NOT @me::text = ANY (a.voters)
        ORDER BY a.task, a.n LIMIT 101) AS anywhere
    WHERE cardinality(@roles_everywhere::text[]) > 0
    UNION ALL
    SELECT 1 FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE s.roles && @roles::text[] AND NOT s.roles && @roles_everywhere::text[] AND a.tenant = @tenant AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> @me AND NOT @me::text = ANY (a.voters)
        ORDER BY a.task, a.n LIMIT 101) AS here
    WHERE cardinality(@roles::text[]) > 0
) AS mine;

-- name: ApprovalListForOthers :many
-- What the person asked for, voted on or oversees, less what ApprovalListFor gives them.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.requester = @me AND NOT a.for_requester AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
     ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.voters <> '{}' AND a.requester <> @me AND @me::text = ANY (a.voters) AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
       AND (@oversees_all::boolean OR @oversees_own::boolean AND a.tenant = @tenant OR EXISTS (
           SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && @roles_everywhere::text[] OR t.tenant = @tenant AND t.viewers && @roles::text[]) OFFSET 0))
     ORDER BY a.task, a.n LIMIT 101)
    UNION ALL
    SELECT anywhere.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE NOT s.roles && @roles_everywhere::text[] AND NOT (a.tenant = @tenant AND s.roles && @roles::text[]) AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> @me AND NOT @me::text = ANY (a.voters) AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
        ORDER BY a.task, a.n LIMIT 101) AS anywhere
    WHERE @oversees_all::boolean
    UNION ALL
    SELECT here.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE NOT s.roles && @roles::text[] AND a.tenant = @tenant AND a.for_roles = s.roles
          AND a.state = 'open' AND NOT a.trial AND a.requester <> @me AND NOT @me::text = ANY (a.voters) AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
        ORDER BY a.task, a.n LIMIT 101) AS here
    WHERE @oversees_own::boolean AND NOT @oversees_all::boolean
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
