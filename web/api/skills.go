package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/skill"
	"bridle/web/site"
)

// Skills mounts the call that installs skills.
func Skills(s *site.Site, operator *admin.Service) {
	site.Operation(s, "POST /skills", "Install the skills, plugins, commands and subagents of an archive or a git repository",
		func(ctx context.Context, by identity.Person, in *struct{ Body admin.SkillSource }) (admin.Installation, error) {
			return operator.InstallSkills(ctx, by, in.Body)
		}, func(o *huma.Operation) { o.MaxBodyBytes, o.BodyReadTimeout = skill.MaxBytes/3*4+1024, -1 })
}
