-- name: DatabaseDescribe :one
SELECT current_setting('server_version')::text AS version,
       (current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off')::boolean AS durable;
