package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"bridle/internal/erasure"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/trace"
	"bridle/internal/trace/telemetry"
	"bridle/internal/view"
	"bridle/web/site"
)

// TraceInput names a trace. It is exported because huma reads only such embedded structs.
type TraceInput struct {
	site.ByID
	Unmasked bool `query:"unmasked" doc:"Also give the values of masked fields. Only for admins, and audited."`
}

func (in TraceInput) reading() trace.Reading {
	return trace.Reading{Task: site.ID(in.ID), Unmasked: in.Unmasked}
}

type eventsInput struct {
	TraceInput
	site.Paged
}

type requestInput struct {
	TraceInput
	N int `path:"n" doc:"From 1."`
}

// A DryRun is the input of an erasure that may be only a preview.
type DryRun struct {
	Only bool `query:"dry_run" doc:"List what would go, and erase nothing."`
}

type taskErasureInput struct {
	site.ByID
	DryRun
}

type erasureInput struct {
	DryRun
	Body struct {
		Person string `json:"person" doc:"An email, a user's id, or the key of a service's customer, as a task's requester gives it."`
	}
}

// Traces mounts the calls that read, search, count and erase tasks' records.
func Traces(s *site.Site, traces *trace.Service, eraser *erasure.Service) {
	site.Operation(s, "GET /tasks/{id}/events", "List a task's events, those of its child runs included",
		func(ctx context.Context, by identity.Person, in *eventsInput) (view.Page[trace.Event], error) {
			return traces.Events(ctx, by, in.reading(), in.Cursor)
		})
	site.RawOperation(s, "GET /tasks/{id}/model-requests/{n}", "Get the body of a model request, byte for byte",
		func(ctx context.Context, by identity.Person, in *requestInput) (site.Raw, error) {
			body, err := traces.Request(ctx, by, in.reading(), in.N)
			return site.Raw{Type: "application/json", Body: body}, err
		})
	site.Operation(s, "GET /tasks/{id}/trace", "Get a task's timeline and triage",
		func(ctx context.Context, by identity.Person, in *TraceInput) (trace.Explanation, error) {
			return traces.Explain(ctx, by, in.reading())
		})
	site.StreamOperation(s, "GET /tasks/{id}/trace/export", "Get a whole trace as one JSON file",
		func(ctx context.Context, by identity.Person, in *TraceInput) (func(echo.Context), error) {
			write, err := traces.Export(ctx, by, in.reading())
			return download(s, "application/json", fmt.Sprintf("trace-%s.json", in.reading().Task), write), err
		})
	site.Operation(s, "GET /traces", "Search traces, newest first", withQuery(traces.Search))
	site.StreamOperation(s, "GET /traces/export", "Get the results of a search as CSV",
		func(ctx context.Context, by identity.Person, in *trace.Search) (func(echo.Context), error) {
			write, err := traces.ExportSearch(ctx, by, *in)
			return download(s, "text/csv; charset=utf-8", "bridle-traces.csv", write), err
		})
	site.Operation(s, "GET /overview", "Get the totals of recent tasks", withQuery(traces.Overview))
	site.Operation(s, "GET /overview/usage", "List what each agent really used, and the permissions that it has not needed", onePage(withQuery(traces.Usage)))
	site.Operation(s, "DELETE /tasks/{id}", "Erase a task, cancelling it first if need be",
		func(ctx context.Context, by identity.Person, in *taskErasureInput) (erasure.Erased, error) {
			if in.Only {
				return eraser.PreviewTask(ctx, by, site.ID(in.ID))
			}
			return erasure.Erased{Tasks: 1}, eraser.EraseTask(ctx, by, site.ID(in.ID))
		})
	site.Operation(s, "POST /erasures", "Erase a person, with their tasks, memory and account",
		func(ctx context.Context, by identity.Person, in *erasureInput) (erasure.Erased, error) {
			if in.Only {
				return eraser.PreviewPerson(ctx, by, in.Body.Person)
			}
			return eraser.ErasePerson(ctx, by, in.Body.Person)
		})
	// Not a page, so that a scraper without a token gets a status rather than the sign-in form.
	s.Echo.GET("/metrics", func(c echo.Context) error {
		by, err := s.Authenticate(c.Request())
		if errors.Is(err, fault.ErrUnauthenticated) {
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return c.String(http.StatusUnauthorized, "Metrics need an API token.\n")
		} else if err != nil {
			return err
		}
		metrics, err := traces.Metrics(c.Request().Context(), by)
		if err == nil {
			telemetry.Metrics(metrics).ServeHTTP(c.Response(), c.Request())
		}
		return err
	})
}
