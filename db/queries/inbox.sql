-- name: ApprovalListFor :many
-- Each half is a walk along one partial index.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.requester = @me AND a.for_requester AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
     ORDER BY a.task, a.n LIMIT @most)
    UNION ALL
    (SELECT * FROM approvals a
     WHERE cardinality(@roles::text[]) > 0 AND a.state = 'open' AND NOT a.trial AND a.for_roles <> '{}'
       AND a.requester <> @me AND NOT @me::text = ANY (a.voters)
       AND (a.for_roles && @roles_everywhere::text[] OR a.tenant = @tenant AND a.for_roles && @roles::text[])
       AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
     ORDER BY a.task, a.n LIMIT @most)
) AS mine ORDER BY task, n LIMIT @most;

-- name: ApprovalCountFor :one
SELECT count(*) FROM (
    (SELECT FROM approvals a WHERE a.state = 'open' AND NOT a.trial AND a.requester = @me AND a.for_requester LIMIT @most)
    UNION ALL
    (SELECT FROM approvals a
     WHERE cardinality(@roles::text[]) > 0 AND a.state = 'open' AND NOT a.trial AND a.for_roles <> '{}'
       AND a.requester <> @me AND NOT @me::text = ANY (a.voters)
       AND (a.for_roles && @roles_everywhere::text[] OR a.tenant = @tenant AND a.for_roles && @roles::text[])
     LIMIT @most)
) AS mine;

-- name: ApprovalListForOthers :many
-- What the person asked for, voted on or oversees, less what ApprovalListFor gives them.
SELECT * FROM approvals a
WHERE a.state = 'open' AND NOT a.trial AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
  AND CASE WHEN a.requester = @me THEN NOT a.for_requester
           WHEN @me::text = ANY (a.voters) THEN @oversees_all::boolean OR @oversees_own::boolean AND a.tenant = @tenant OR EXISTS (
               SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && @roles_everywhere::text[] OR t.tenant = @tenant AND t.viewers && @roles::text[]))
           ELSE (@oversees_all::boolean OR @oversees_own::boolean AND a.tenant = @tenant)
               AND NOT (a.for_roles && @roles_everywhere::text[] OR a.tenant = @tenant AND a.for_roles && @roles::text[]) END
ORDER BY a.task, a.n LIMIT @most;

-- name: ApprovalListUnknown :many
SELECT * FROM approvals a
WHERE a.state = 'open' AND NOT a.trial AND a.kind = 'unknown_outcome' AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
  AND (a.requester = @me OR @staff_of_all::boolean OR @staff_of_own::boolean AND a.tenant = @tenant)
ORDER BY a.task, a.n LIMIT @most;

-- name: ApprovalListClosed :many
-- Someone who has lost a role no longer sees what they decided under it.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state <> 'open' AND NOT a.trial AND a.requester = @me AND (a.task, a.n) < (@before_task::uuid, @before_n::integer)
     ORDER BY a.task DESC, a.n DESC LIMIT @most)
    UNION ALL
    (SELECT * FROM approvals a
     WHERE a.state <> 'open' AND NOT a.trial AND NOT a.voters <@ ARRAY[a.requester] AND a.voters @> ARRAY[@me::text] AND a.requester <> @me
       AND (@oversees_all::boolean OR @oversees_own::boolean AND a.tenant = @tenant OR EXISTS (
           SELECT FROM tasks t WHERE t.id = a.task AND (t.viewers && @roles_everywhere::text[] OR t.tenant = @tenant AND t.viewers && @roles::text[])))
       AND (a.task, a.n) < (@before_task::uuid, @before_n::integer)
     ORDER BY a.task DESC, a.n DESC LIMIT @most)
) AS closed ORDER BY task DESC, n DESC LIMIT @most;
