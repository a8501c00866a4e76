package api

import (
	"context"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/view"
	"bridle/web/site"
)

type serverValuesInput struct {
	Name string `path:"name"`
	Body struct {
		Variables map[string]string `json:"variables"`
	}
}

type serverAcceptInput struct {
	Name string `path:"name"`
	Body struct {
		Digests []string `json:"digests" doc:"Those of the changes to accept."`
	}
}

type serverOperationsInput struct {
	Name string `path:"name"`
	admin.OperationFilter
}

type serverPicksInput struct {
	Name string `path:"name"`
	Body admin.Picks
}

// Servers mounts the calls on servers.
func Servers(s *site.Site, servers admin.ServerSignIns) {
	site.Operation(s, "POST /servers/import", "Register servers from another client's settings", withBody(servers.ImportServers))
	site.Operation(s, "GET /servers/{name}", "Get a server's health on this node", byName(servers.ServerStatus))
	site.Operation(s, "POST /servers/{name}/check", "List a server's tools now", byName(servers.CheckServer))
	site.Operation(s, "POST /servers/{name}/variables", "Give values to a server's variables",
		func(ctx context.Context, by identity.Person, in *serverValuesInput) (admin.ServerStatus, error) {
			return servers.SupplyValues(ctx, by, in.Name, in.Body.Variables)
		})
	site.Operation(s, "GET /servers/{name}/changes", "List a server's changed definitions, which wait for an admin", onePage(byName(servers.DefinitionChanges)))
	site.Operation(s, "POST /servers/{name}/accept", "Accept changed definitions",
		func(ctx context.Context, by identity.Person, in *serverAcceptInput) (admin.ServerStatus, error) {
			return servers.AcceptDefinitions(ctx, by, in.Name, in.Body.Digests)
		})
	site.Operation(s, "GET /servers/{name}/operations", "List the operations in a server's OpenAPI document",
		func(ctx context.Context, by identity.Person, in *serverOperationsInput) (view.Page[admin.Operation], error) {
			all, err := servers.Operations(ctx, by, in.Name)
			return view.Page[admin.Operation]{Items: in.Matching(all)}, err
		})
	site.Operation(s, "POST /servers/{name}/operations", "Pick the operations that are offered as tools",
		func(ctx context.Context, by identity.Person, in *serverPicksInput) (admin.ServerStatus, error) {
			return servers.PickOperations(ctx, by, in.Name, in.Body)
		})
	site.Operation(s, "GET /connections", "List the servers that the caller signs in to", onePage(noInput(servers.Connections)))
	site.Operation(s, "DELETE /connections/{name}", "Forget the caller's sign-in to a server",
		func(ctx context.Context, by identity.Person, in *ByName) (site.Done, error) {
			return site.Done{}, servers.SignOut(ctx, by, admin.SignInFor{Server: in.Name})
		})
}
