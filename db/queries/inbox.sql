-- These must walk one index in its order, whatever the statistics say. So each names a range of that index, which no
-- other could order, and (SELECT x) hides x from the planner, which then also keeps its plan. A limit is a page and
-- one more. OFFSET 0 keeps all tasks from being read into a hash table.

-- name: ApprovalListFor :many
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial
       AND (a.requester, a.for_requester, a.task, a.n) > ((SELECT @me::text), true, (SELECT @after_task::uuid), (SELECT @after_n::integer))
       AND (a.requester, a.for_requester) <= ((SELECT @me::text), true)
     ORDER BY a.requester, a.for_requester, a.task, a.n LIMIT (SELECT 101))
    UNION ALL
    SELECT anywhere.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE a.state = 'open' AND NOT a.trial AND NOT (SELECT @me::text) = ANY (a.voters || a.requester)
          AND (a.for_roles, a.task, a.n) > (s.roles, (SELECT @after_task::uuid), (SELECT @after_n::integer))
          AND a.for_roles <= s.roles
        ORDER BY a.for_roles, a.task, a.n LIMIT (SELECT 101)) AS anywhere
    WHERE cardinality((SELECT @roles_everywhere::text[])) > 0 AND s.roles && (SELECT @roles_everywhere::text[])
    UNION ALL
    SELECT here.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE a.state = 'open' AND NOT a.trial AND NOT (SELECT @me::text) = ANY (a.voters || a.requester)
          AND (a.tenant, a.for_roles, a.task, a.n) > ((SELECT @tenant::text), s.roles, (SELECT @after_task::uuid), (SELECT @after_n::integer))
          AND (a.tenant, a.for_roles) <= ((SELECT @tenant::text), s.roles)
        ORDER BY a.tenant, a.for_roles, a.task, a.n LIMIT (SELECT 101)) AS here
    WHERE cardinality((SELECT @roles::text[])) > 0 AND s.roles && (SELECT @roles::text[]) AND NOT s.roles && (SELECT @roles_everywhere::text[])
) AS mine ORDER BY task, n LIMIT 101;

-- name: ApprovalCountFor :one
-- ApprovalListFor without the rows, since every page asks.
SELECT count(*) FROM (
    (SELECT 1 FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial
       AND (a.requester, a.for_requester) >= ((SELECT @me::text), true)
       AND (a.requester, a.for_requester) <= ((SELECT @me::text), true)
     ORDER BY a.requester, a.for_requester, a.task, a.n LIMIT (SELECT 101))
    UNION ALL
    SELECT 1 FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE a.state = 'open' AND NOT a.trial AND NOT (SELECT @me::text) = ANY (a.voters || a.requester)
          AND a.for_roles >= s.roles
          AND a.for_roles <= s.roles
        ORDER BY a.for_roles, a.task, a.n LIMIT (SELECT 101)) AS anywhere
    WHERE cardinality((SELECT @roles_everywhere::text[])) > 0 AND s.roles && (SELECT @roles_everywhere::text[])
    UNION ALL
    SELECT 1 FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE a.state = 'open' AND NOT a.trial AND NOT (SELECT @me::text) = ANY (a.voters || a.requester)
          AND (a.tenant, a.for_roles) >= ((SELECT @tenant::text), s.roles)
          AND (a.tenant, a.for_roles) <= ((SELECT @tenant::text), s.roles)
        ORDER BY a.tenant, a.for_roles, a.task, a.n LIMIT (SELECT 101)) AS here
    WHERE cardinality((SELECT @roles::text[])) > 0 AND s.roles && (SELECT @roles::text[]) AND NOT s.roles && (SELECT @roles_everywhere::text[])
) AS mine;

-- name: ApprovalListForOthers :many
-- What the person asked for, voted on or oversees, less what ApprovalListFor gives them.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial
       AND (a.requester, a.for_requester, a.task, a.n) > ((SELECT @me::text), false, (SELECT @after_task::uuid), (SELECT @after_n::integer))
       AND (a.requester, a.for_requester) <= ((SELECT @me::text), false)
     ORDER BY a.requester, a.for_requester, a.task, a.n LIMIT (SELECT 101))
    UNION ALL
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.voters <> '{}' AND a.requester <> (SELECT @me::text) AND (SELECT @me::text) = ANY (a.voters) AND (a.task, a.n) > ((SELECT @after_task::uuid), (SELECT @after_n::integer))
       AND ((SELECT @oversees_all::boolean) OR (SELECT @oversees_own::boolean) AND a.tenant = (SELECT @tenant::text) OR EXISTS (
           SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && (SELECT @roles_everywhere::text[]) OR t.tenant = (SELECT @tenant::text) AND t.viewers && (SELECT @roles::text[])) OFFSET 0))
     ORDER BY a.task, a.n LIMIT (SELECT 101))
    UNION ALL
    SELECT anywhere.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE a.state = 'open' AND NOT a.trial AND NOT (SELECT @me::text) = ANY (a.voters || a.requester)
          AND NOT (a.tenant = (SELECT @tenant::text) AND s.roles && (SELECT @roles::text[]))
          AND (a.for_roles, a.task, a.n) > (s.roles, (SELECT @after_task::uuid), (SELECT @after_n::integer))
          AND a.for_roles <= s.roles
        ORDER BY a.for_roles, a.task, a.n LIMIT (SELECT 101)) AS anywhere
    WHERE (SELECT @oversees_all::boolean) AND NOT s.roles && (SELECT @roles_everywhere::text[])
    UNION ALL
    SELECT here.* FROM awaited s, LATERAL (
        SELECT * FROM approvals a
        WHERE a.state = 'open' AND NOT a.trial AND NOT (SELECT @me::text) = ANY (a.voters || a.requester)
          AND (a.tenant, a.for_roles, a.task, a.n) > ((SELECT @tenant::text), s.roles, (SELECT @after_task::uuid), (SELECT @after_n::integer))
          AND (a.tenant, a.for_roles) <= ((SELECT @tenant::text), s.roles)
        ORDER BY a.tenant, a.for_roles, a.task, a.n LIMIT (SELECT 101)) AS here
    WHERE (SELECT @oversees_own::boolean AND NOT @oversees_all::boolean) AND NOT s.roles && (SELECT @roles::text[])
) AS others ORDER BY task, n LIMIT 101;

-- name: ApprovalListUnknown :many
SELECT * FROM approvals a
WHERE a.state = 'open' AND NOT a.trial AND a.kind = 'unknown_outcome' AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
  AND (a.requester = @me OR @staff_of_all::boolean OR @staff_of_own::boolean AND a.tenant = @tenant)
ORDER BY a.task, a.n LIMIT (SELECT 101);

-- name: ApprovalListClosed :many
-- Someone who has lost a role no longer sees what they decided under it.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state <> 'open' AND NOT a.trial AND a.requester = @me AND (a.task, a.n) < (@before_task::uuid, @before_n::integer)
     ORDER BY a.task DESC, a.n DESC LIMIT (SELECT 101))
    UNION ALL
    (SELECT a.* FROM votes v JOIN approvals a USING (task, n)
     WHERE v.voter = @me AND a.state <> 'open' AND NOT a.trial
       AND (@oversees_all::boolean OR @oversees_own::boolean AND a.tenant = @tenant OR EXISTS (
           SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && @roles_everywhere::text[] OR t.tenant = @tenant AND t.viewers && @roles::text[]) OFFSET 0))
       AND (v.task, v.n) < (@before_task::uuid, @before_n::integer)
     ORDER BY v.task DESC, v.n DESC LIMIT (SELECT 101))
) AS closed ORDER BY task DESC, n DESC LIMIT (SELECT 101);
