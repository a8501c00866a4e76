package api

import (
	"context"

	"github.com/google/uuid"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/playbook"
	"bridle/web/site"
)

type withdrawInput struct {
	Name string `path:"name"`
	ID   string `query:"id" doc:"One kept approval, where the playbook has several. Without it, all that the caller may withdraw."`
}

// Playbooks mounts the calls about playbooks. POST /tasks starts one.
func Playbooks(s *site.Site, playbooks *playbook.Service) {
	site.Operation(s, "GET /playbooks", "List the playbooks that the caller may run", onePage(noInput(playbooks.Tasks.Playbooks)))
	site.Operation(s, "GET /kept-approvals", "List the kept approvals that the caller oversees or uses: those in force, and then the last 20 that ended", onePage(noInput(playbooks.List)))
	site.Operation(s, "DELETE /playbooks/{name}/approval", "Withdraw a playbook's kept approval",
		func(ctx context.Context, by identity.Person, in *withdrawInput) (site.Done, error) {
			if in.ID != "" && site.ID(in.ID) == uuid.Nil {
				return site.Done{}, fault.NotFound("kept approval")
			}
			return site.Done{}, playbooks.Withdraw(ctx, by, in.Name, site.ID(in.ID))
		})
	site.Operation(s, "GET /tasks/{id}/playbook", "Draft a playbook from a finished task. PUT /config saves it.", byID(playbooks.Draft))
}
