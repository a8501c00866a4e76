package api

import (
	"bridle/internal/admin/doctor"
	"bridle/web/site"
)

// Doctor mounts the check of an installation.
func Doctor(s *site.Site, checkup *doctor.Service) {
	site.Operation(s, "GET /attention", "List what waits for an admin to mend it", onePage(noInput(checkup.Attention.List)))
	site.Operation(s, "POST /doctor", "Check the database, the key, the sandbox, the models and the servers", onePage(noInput(checkup.Examine)))
}
