package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bridle/internal/citation"
	"bridle/internal/document"
	"bridle/internal/identity"
	"bridle/internal/knowledge"
	"bridle/internal/view"
	"bridle/web/site"
)

type documentUpload struct {
	Collection string   `path:"collection"`
	Name       string   `query:"name" required:"true" doc:"Its ending gives the format. A name that exists gets a new version."`
	Tenant     string   `query:"tenant" doc:"The caller's own by default; * is every tenant."`
	Version    string   `query:"version"`
	Effective  string   `query:"effective" doc:"The first day in force."`
	Until      string   `query:"until" doc:"The last day in force."`
	Roles      []string `query:"roles" doc:"Separated by commas. Left out, the document keeps those that it has."`
	Attributes []string `query:"attributes" doc:"NAME=VALUE, separated by commas. Left out, the document keeps those that it has."`
	RawBody    []byte   `contentType:"application/octet-stream"`
}

type documentVersion struct {
	site.ByID
	N int `path:"n"`
}

type taskCitation struct {
	site.ByID
	Ref string `path:"ref"`
}

// Knowledge mounts the calls about documents, search and citations.
func Knowledge(s *site.Site, k *knowledge.Service) {
	file := &huma.RequestBody{}
	site.Operation(s, "PUT /collections/{collection}/documents", "Upload a document, or its next version",
		func(ctx context.Context, by identity.Person, in *documentUpload) (knowledge.Stored, error) {
			return k.Put(ctx, by, knowledge.Upload{
				Tenant: in.Tenant, Collection: in.Collection, Name: in.Name, Content: in.RawBody,
				Version: in.Version, Effective: in.Effective, Until: in.Until, Access: knowledge.Access{Roles: in.Roles, Attributes: in.Attributes},
			})
		}, func(o *huma.Operation) {
			o.RequestBody, o.MaxBodyBytes = file, document.MaxFile+1
		})
	file.Required = false // so that an empty file is refused in words about a file
	site.Operation(s, "GET /documents", "List documents", withQuery(k.List))
	site.Operation(s, "GET /documents/{id}", "Get a document, with its versions", byID(k.Get))
	site.Operation(s, "PUT /documents/{id}/access", "Replace who may be shown a document",
		func(ctx context.Context, by identity.Person, in *idAndBody[knowledge.AccessEdit]) (site.Done, error) {
			return site.Done{}, k.SetAccess(ctx, by, site.ID(in.ID), in.Body)
		})
	site.Operation(s, "DELETE /documents/{id}", "Delete a document", doneByID(k.Delete))
	site.Operation(s, "GET /documents/{id}/versions/{n}", "List a version's passages",
		func(ctx context.Context, by identity.Person, in *documentVersion) (view.Page[citation.Passage], error) {
			passages, err := k.Passages(ctx, by, site.ID(in.ID), in.N)
			return view.Page[citation.Passage]{Items: passages}, err
		})
	site.Operation(s, "DELETE /documents/{id}/versions/{n}", "Delete a version",
		func(ctx context.Context, by identity.Person, in *documentVersion) (site.Done, error) {
			return site.Done{}, k.DeleteVersion(ctx, by, site.ID(in.ID), in.N)
		})
	site.Operation(s, "POST /documents/search", "Try a search as a given person", withBody(k.Try))
	site.Operation(s, "GET /tasks/{id}/citations/{ref}", "Get a cited passage, as its run was shown it",
		func(ctx context.Context, by identity.Person, in *taskCitation) (knowledge.Cited, error) {
			return k.Cited(ctx, by, site.ID(in.ID), in.Ref)
		})
}

// Memory mounts the calls about what is remembered of the caller.
func Memory(s *site.Site, k *knowledge.Service) {
	site.Operation(s, "GET /memory", "List what is remembered about the caller and their tenant", onePage(noInput(k.Memories)))
	site.Operation(s, "POST /memory", "Add a fact, or correct the one with its subject", withBody(k.Remember))
	site.Operation(s, "PUT /memory/{id}", "Correct one fact, its subject and its sharing included", byIDWithBody(k.Correct))
	site.Operation(s, "DELETE /memory/{id}", "Delete a fact", doneByID(k.Forget))
}
