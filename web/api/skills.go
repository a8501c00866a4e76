package api

import (
	"github.com/danielgtaylor/huma/v2"

	"bridle/internal/admin/install"
	"bridle/internal/skill"
	"bridle/web/site"
)

// Skills mounts the call that installs skills.
func Skills(s *site.Site, installer *install.Service) {
	site.Operation(s, "POST /skills", "Install the skills, plugins, commands and subagents of an archive or a git repository", withBody(installer.Install),
		func(o *huma.Operation) { o.MaxBodyBytes = skill.MaxBytes/3*4 + 1024 })
}
