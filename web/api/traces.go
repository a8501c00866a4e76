package api

import (
	"context"

	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/trace"
	"bridle/web/site"
)

type eventsInput struct {
	site.ByID
	site.Paged
}

type requestInput struct {
	site.ByID
	N int `path:"n" doc:"From 1."`
}

// Traces mounts the calls that read a task's record.
func Traces(s *site.Site, traces *trace.Service) {
	site.Operation(s, "GET /tasks/{id}/events", "List a task's events, those of its child runs included",
		func(ctx context.Context, by identity.Person, in *eventsInput) (journal.Page[trace.Event], error) {
			return traces.Events(ctx, by, site.ID(in.ID), in.Cursor)
		})
	site.RawOperation(s, "GET /tasks/{id}/model-requests/{n}", "Get the body of a model request, byte for byte",
		func(ctx context.Context, by identity.Person, in *requestInput) (site.Raw, error) {
			body, err := traces.Request(ctx, by, site.ID(in.ID), in.N)
			return site.Raw{Type: "application/json", Body: body}, err
		})
}
