-- name: ErasureFence :execrows
-- Takes the log's next place, as any writer would.
INSERT INTO commits (task, seq, format, at, events) VALUES ($1, $2, 0, now(), '') ON CONFLICT DO NOTHING;

-- name: ErasureOfTask :exec
WITH emptied AS (UPDATE commits c SET format = 0, events = '', saved = 0 WHERE c.task = @id),
     no_approvals AS (DELETE FROM approvals a WHERE a.task = @id),
     no_submissions AS (DELETE FROM submissions s WHERE s.task = @id),
     no_jobs AS (DELETE FROM river_job j WHERE j.args @> jsonb_build_object('task', @id::uuid)),
     no_replies AS (UPDATE slack_events e SET event = NULL WHERE e.event IS NOT NULL AND e.lane IN (
                    SELECT s.conversation || '/' || s.ts FROM slack_threads s WHERE s.task = @id UNION ALL SELECT s.conversation || '/' || s.ts FROM slack_messages s WHERE s.task = @id)),
     -- An older entry names a shared fact by its subject.
     no_subjects AS (UPDATE audit a SET subject = m.task::text FROM memories m
                     WHERE m.task = @id AND m.person = '' AND a.action COLLATE "C" = 'memory.shared' AND a.tenant = m.tenant AND a.subject = m.subject),
     no_task AS (DELETE FROM tasks t WHERE t.id = @id)
INSERT INTO erasures (task) VALUES (@id);

-- name: ErasureOfLooseCalls :exec
-- A call to a trigger that gave no task belongs to nobody, and is often an earlier try or a later word about one that did.
UPDATE trigger_calls SET body = '', detail = CASE WHEN outcome = 'failed' THEN @stand_in::text ELSE detail END WHERE task IS NULL;

-- name: ErasureListKept :many
-- The kept approvals that copy the plan of one of some tasks, or of a task of the person's that retention has taken.
SELECT id FROM kept_approvals WHERE task = ANY (@tasks::uuid[]) OR requester = @person::text;

-- name: ErasureOfKept :exec
DELETE FROM kept_approvals WHERE id = ANY (@ids::uuid[]);

-- name: ErasureOfScenarios :execrows
-- An evaluation that ran one keeps its figures, and starts no more repeats.
WITH emptied AS (UPDATE cases c SET name = @stand_in, path = '', scenario = '{}' WHERE c.from_task = @task::uuid RETURNING c.evaluation),
     ended AS (
         UPDATE evaluations e SET
             title = CASE WHEN e.title IN (SELECT c.name FROM cases c WHERE c.from_task = @task) THEN @stand_in ELSE e.title END,
             stopped = CASE WHEN e.finished_at IS NULL THEN 'person' ELSE e.stopped END, finished_at = coalesce(e.finished_at, now()),
             verdict = CASE WHEN e.finished_at IS NULL THEN 'not_run' ELSE e.verdict END
         WHERE e.id IN (SELECT evaluation FROM emptied))
DELETE FROM scenarios s WHERE s.from_task = @task;

-- name: ErasureOfQuotes :exec
-- The audit entries that quote a scenario made from a task: its tags, its rubrics and, in an older override, its name.
WITH named AS (SELECT s.name FROM scenarios s WHERE s.from_task = @task::uuid UNION SELECT c.name FROM cases c WHERE c.from_task = @task::uuid)
UPDATE audit a SET detail = @stand_in
WHERE EXISTS (SELECT FROM named) AND a.action COLLATE "C" IN ('scenario.saved', 'rubric.passed', 'rubric.failed', 'suite.overridden') AND (
    a.subject = (@task::uuid)::text OR a.subject IN (SELECT c.evaluation::text FROM cases c WHERE c.from_task = @task::uuid)
    OR a.action = 'suite.overridden' AND a.detail LIKE '%these have not: %' AND EXISTS (SELECT FROM named n WHERE strpos(a.detail, left(n.name, 40)) > 0));

-- name: ErasureSurvey :one
-- What would go with some tasks, and the first that cannot go.
SELECT (SELECT count(*) FROM tasks t WHERE t.id = ANY (@tasks::uuid[]) AND t.status <> 'finished')::integer AS unfinished,
       (SELECT count(*) FROM memories m WHERE m.task = ANY (@tasks::uuid[]) OR m.person = @person::text AND m.person <> '')::integer AS facts,
       (SELECT count(*) FROM deliveries d WHERE d.task = ANY (@tasks::uuid[]) AND d.due_at IS NOT NULL)::integer AS unsent,
       (SELECT count(*) FROM scenarios s WHERE s.from_task = ANY (@tasks::uuid[]))::integer AS scenarios,
       (SELECT count(*) FROM slack_messages m WHERE m.task = ANY (@tasks::uuid[]))::integer AS in_slack,
       (SELECT count(*) FROM kept_approvals k WHERE k.ended_at IS NULL
           AND (k.task = ANY (@tasks::uuid[]) OR k.requester = @person::text OR jsonb_exists(k.keepers, @person::text)))::integer AS kept,
       ARRAY(SELECT DISTINCT a.task FROM approvals a
             WHERE a.task = ANY (@tasks::uuid[]) AND a.state = 'open' AND NOT a.trial AND a.kind = 'unknown_outcome' ORDER BY 1)::uuid[] AS unsettled;

-- name: ErasureListTrials :many
-- The trials of the scenarios that were made from a task, and their judges.
SELECT x.task FROM cases c
JOIN (SELECT r.evaluation, r.slot, r.task FROM repeats r UNION ALL SELECT j.evaluation, j.slot, j.task FROM judgements j) x
  ON x.evaluation = c.evaluation AND x.slot >= c.first_slot AND x.slot < c.first_slot + c.repeats
WHERE c.from_task = @task::uuid;

-- name: ErasureListWithFiles :many
SELECT task FROM erasures WHERE NOT files_removed LIMIT 1000;

-- name: ErasureFilesRemoved :exec
UPDATE erasures SET files_removed = true WHERE task = $1;

-- name: ErasureForget :exec
WITH old AS (DELETE FROM erasures e WHERE e.at < @before AND e.files_removed RETURNING e.task)
DELETE FROM commits WHERE task = ANY (ARRAY(SELECT task FROM old));

-- name: ErasureTenants :many
-- Skips through the index from tenant to tenant. A service's customers may have tenants that no table lists.
WITH RECURSIVE found AS (
    SELECT min(t.tenant) AS tenant FROM tasks t WHERE NOT t.trial
    UNION ALL
    SELECT (SELECT min(t.tenant) FROM tasks t WHERE NOT t.trial AND t.tenant > found.tenant) FROM found WHERE found.tenant IS NOT NULL
)
SELECT found.tenant::text FROM found WHERE found.tenant IS NOT NULL UNION SELECT tenant FROM tasks WHERE trial;

-- name: ErasureListDue :many
SELECT t.id FROM tasks t
WHERE t.tenant = @tenant AND (t.trial OR NOT t.trial) AND t.id < @before AND t.updated_at < @cutoff
  AND t.status = 'finished' AND t.open_approvals = 0 AND t.node IS NULL
  AND NOT EXISTS (SELECT FROM deliveries d WHERE d.task = t.id AND d.due_at IS NOT NULL)
LIMIT @most;
