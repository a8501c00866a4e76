-- name: SkillBundleInsert :exec
INSERT INTO skill_bundles (digest, archive) VALUES (@digest, @archive) ON CONFLICT DO NOTHING;

-- name: SkillBundleGet :one
SELECT archive FROM skill_bundles WHERE digest = @digest;
