-- name: ApprovalListFor :many
-- Each half is a walk along one partial index.
SELECT * FROM (
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.requester = @me AND a.for_requester AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
     ORDER BY a.task, a.n LIMIT @most)
    UNION ALL
    (SELECT * FROM approvals a
     WHERE a.state = 'open' AND NOT a.trial AND a.for_roles <> '{}' AND a.requester <> @me AND NOT @me::text = ANY (a.voters)
       AND (a.for_roles && @roles_everywhere::text[] OR a.tenant = @tenant AND a.for_roles && @roles::text[])
       AND (a.task, a.n) > (@after_task::uuid, @after_n::integer)
     ORDER BY a.task, a.n LIMIT @most)
) AS mine ORDER BY task, n LIMIT @most;
