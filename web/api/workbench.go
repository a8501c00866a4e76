package api

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/model"
	"bridle/web/site"
)

type modelInput struct {
	Name string `path:"name"`
}

type tryInput struct {
	Name string `path:"name"`
	Body struct {
		Arguments jsontext.Value `json:"arguments" doc:"As a model would write them."`
	}
}

// Workbench mounts the calls that try a tool or a model.
func Workbench(s *site.Site, bench *admin.Workbench) {
	site.Operation(s, "POST /tools/{name}/try", "Make one real call, as a task; a write waits for its confirmation",
		func(ctx context.Context, by identity.Person, in *tryInput) (journal.TaskView, error) {
			return bench.Try(ctx, by, in.Name, in.Body.Arguments)
		})
	site.Operation(s, "POST /models/{name}/test", "Ask a model for a plan and a tool call",
		func(ctx context.Context, by identity.Person, in *modelInput) (journal.Page[model.Check], error) {
			checks, err := bench.TestModel(ctx, by, in.Name)
			return journal.Page[model.Check]{Items: checks}, err
		})
}
