package api

import (
	"context"

	"github.com/labstack/echo/v4"

	"bridle/internal/auth"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/internal/view"
	"bridle/web/site"
)

type revokeInput struct {
	site.ByID
	Token string `path:"token" doc:"The token's id."`
}

type tenantInput struct {
	Body struct {
		Name string `json:"name"`
	}
}

type rotateInput struct {
	Revoke bool `query:"revoke" doc:"Sign with the new key at once, and withdraw every other: for a key that may have leaked."`
}

// People mounts the calls about accounts.
func People(s *site.Site, accounts *people.Service) {
	site.Operation(s, "GET /me", "Get the caller",
		func(_ context.Context, by identity.Person, _ *struct{}) (identity.Person, error) { return by, nil })
	site.Operation(s, "GET /users", "List the users that the caller administers", withQuery(accounts.List))
	site.Operation(s, "POST /users", "Add a user", withBody(accounts.Create))
	site.Operation(s, "POST /invitations", "Add a user, with a link at which they choose a password", withBody(accounts.Invite))
	site.Operation(s, "GET /users/{id}", "Get a user", byID(accounts.Get))
	site.Operation(s, "PATCH /users/{id}", "Change or disable a user", byIDWithBody(accounts.Update))
	site.Operation(s, "POST /users/{id}/password-reset", "End a user's password and sessions, and get the link that sets a new one", byID(accounts.ResetPassword))
	site.Operation(s, "DELETE /users/{id}/second-factor", "Remove the second factor of a user who has lost it, and end their sessions", doneByID(accounts.ResetSecondFactor))
	site.Operation(s, "GET /tenants", "List the tenants that the caller administers", withCursor(accounts.Tenants))
	site.Operation(s, "POST /tenants", "Add a tenant",
		func(ctx context.Context, by identity.Person, in *tenantInput) (site.Done, error) {
			return site.Done{}, accounts.AddTenant(ctx, by, in.Body.Name)
		})
	site.Operation(s, "GET /roles", "List the built-in roles, and those that someone holds", onePage(noInput(accounts.Roles)))

	site.Operation(s, "POST /users/{id}/tokens", "Make an API token", byIDWithBody(accounts.IssueToken))
	site.Operation(s, "GET /users/{id}/tokens", "List a user's API tokens", onePage(byID(accounts.Tokens)))
	site.Operation(s, "DELETE /users/{id}/tokens/{token}", "Revoke an API token",
		func(ctx context.Context, by identity.Person, in *revokeInput) (site.Done, error) {
			return site.Done{}, accounts.RevokeToken(ctx, by, site.ID(in.ID), site.ID(in.Token))
		})
	site.Operation(s, "GET /signing-keys", "List the keys that sign identity tokens", onePage(noInput(accounts.SigningKeys)))
	site.Operation(s, "POST /signing-keys", "Rotate the signing key",
		func(ctx context.Context, by identity.Person, in *rotateInput) (page view.Page[auth.Key], err error) {
			page.Items, err = accounts.RotateKey(ctx, by, in.Revoke)
			return page, err
		})

	site.Operation(s, "GET /audit", "Search the audit log, newest first", withQuery(accounts.Audit))
	site.StreamOperation(s, "GET /audit/export", "Export a search of the audit log as CSV",
		func(ctx context.Context, by identity.Person, in *people.AuditSearch) (func(echo.Context), error) {
			write, err := accounts.ExportAudit(ctx, by, *in)
			return download(s, "text/csv; charset=utf-8", "bridle-audit.csv", write), err
		})
}
