package api

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/admin/tryout"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/view"
	"bridle/web/site"
)

type tryInput struct {
	Name string `path:"name"`
	Body struct {
		Arguments jsontext.Value `json:"arguments" doc:"As a model would write them."`
	}
}

// Tryout mounts the calls that try a tool or a model.
func Tryout(s *site.Site, tries *tryout.Service) {
	site.Operation(s, "POST /tools/{name}/try", "Make one real call, as a task; a write waits for its confirmation",
		func(ctx context.Context, by identity.Person, in *tryInput) (view.Task, error) {
			return tries.Try(ctx, by, in.Name, in.Body.Arguments)
		})
	site.Operation(s, "GET /models/{name}/available", "List the models on a model's server",
		func(ctx context.Context, by identity.Person, in *ByName) (page view.Page[string], err error) {
			now, err := tries.Admin.Live(ctx, by)
			if err != nil {
				return page, err
			}
			m, found := spec.Find(now.Document.Models, in.Name)
			if !found {
				return page, fault.NotFound("model")
			}
			page.Items, err = tries.ListModels(ctx, by, m)
			return page, err
		})
	site.Operation(s, "POST /models/{name}/test", "Take a model through the turns of a task", onePage(byName(tries.TestModel)))
}
