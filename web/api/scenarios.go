package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/scenario"
	"bridle/web/site"
)

// maxEvaluation bounds the scenario files of one evaluation.
const maxEvaluation = 32 << 20

type captureInput struct {
	site.ByID
	Body *struct {
		Replacements []scenario.Replacement `json:"replacements,omitempty" maxItems:"200" doc:"In place of the suggested ones."`
	}
}

type draftInput struct {
	ByName
	From    int64  `query:"from" minimum:"0" doc:"The revision that the file was made from. Unless it is given, a draft keeps the one at which it was first saved."`
	RawBody []byte `contentType:"application/yaml"`
}

type publishInput struct {
	ByName
	Body *struct {
		Override string `json:"override,omitempty" doc:"The reason to go live though a required suite has not passed. It is audited."`
	}
}

// Evaluations mounts the calls that run scenarios. publicURL leads the links in a JUnit report.
func Evaluations(s *site.Site, scenarios *scenario.Service, publicURL string) {
	site.Operation(s, "POST /evaluations", "Run scenarios", withBody(scenarios.Start),
		func(o *huma.Operation) { o.MaxBodyBytes = maxEvaluation })
	site.Operation(s, "GET /evaluations", "List evaluations, newest first", withCursor(scenarios.Evaluations))
	site.Operation(s, "GET /evaluations/{id}", "Get an evaluation's progress", byID(scenarios.Progress))
	site.Operation(s, "GET /evaluations/{id}/report", "Get an evaluation's results", byID(scenarios.Report))
	site.RawOperation(s, "GET /evaluations/{id}/junit", "Get an evaluation's results as JUnit XML",
		func(ctx context.Context, by identity.Person, in *site.ByID) (site.Raw, error) {
			report, err := scenarios.Report(ctx, by, site.ID(in.ID))
			if err != nil {
				return site.Raw{}, err
			}
			document, err := report.JUnit(publicURL)
			return site.Raw{Type: "application/xml", Body: document}, err
		})
	site.Operation(s, "POST /evaluations/{id}/stop", "Stop an evaluation", doneByID(scenarios.Stop))
	site.Operation(s, "POST /evaluations/{id}/scores", "Score a rubric as a person",
		func(ctx context.Context, by identity.Person, in *idAndBody[scenario.Score]) (site.Done, error) {
			return site.Done{}, scenarios.Score(ctx, by, site.ID(in.ID), in.Body)
		})
}

// Scenarios mounts the calls on saved scenarios.
func Scenarios(s *site.Site, scenarios *scenario.Service) {
	site.Operation(s, "GET /scenarios", "List the saved scenarios", onePage(noInput(scenarios.Library)))
	site.Operation(s, "PUT /scenarios", "Save a scenario, in place of any with its name",
		func(ctx context.Context, by identity.Person, in *struct {
			From    string `query:"from" doc:"The Bridle-Version with which the file was read. It is 409 if the scenario has changed since."`
			RawBody []byte `contentType:"application/yaml"`
		}) (scenario.Saved, error) {
			return scenarios.Put(ctx, by, string(in.RawBody), in.From)
		})
	site.RawOperation(s, "GET /scenarios/{name}", "Get a saved scenario's file",
		func(ctx context.Context, by identity.Person, in *ByName) (site.Raw, error) {
			file, err := scenarios.Source(ctx, by, in.Name)
			return site.Raw{Type: "application/yaml", Body: []byte(file), Version: scenario.Version(file)}, err
		})
	site.Operation(s, "POST /tasks/{id}/scenario", "Turn a finished task into a scenario's file, without saving it",
		func(ctx context.Context, by identity.Person, in *captureInput) (scenario.Capture, error) {
			var replacements []scenario.Replacement
			if in.Body != nil {
				replacements = in.Body.Replacements
			}
			return scenarios.Capture(ctx, by, site.ID(in.ID), replacements)
		})
	site.Operation(s, "DELETE /scenarios/{name}", "Remove a saved scenario", doneByName(scenarios.Remove))
}

// Drafts mounts the calls on changes that are not live yet.
func Drafts(s *site.Site, scenarios *scenario.Service) {
	site.Operation(s, "GET /drafts", "List the drafts", onePage(noInput(scenarios.Drafts)))
	site.Operation(s, "GET /drafts/{name}", "Get a draft, with what it would change and what must pass first", byName(scenarios.Review))
	site.Operation(s, "PUT /drafts/{name}", "Save configuration as a draft",
		func(ctx context.Context, by identity.Person, in *draftInput) (site.Done, error) {
			return site.Done{}, scenarios.SaveDraft(ctx, by, scenario.DraftEdit{Name: in.Name, File: string(in.RawBody), From: in.From})
		})
	site.Operation(s, "DELETE /drafts/{name}", "Discard a draft", doneByName(scenarios.Discard))
	site.Operation(s, "POST /drafts/{name}/publish", "Make a draft live",
		func(ctx context.Context, by identity.Person, in *publishInput) (admin.Applied, error) {
			override := ""
			if in.Body != nil {
				override = in.Body.Override
			}
			return scenarios.Publish(ctx, by, in.Name, override)
		})
}
