package api

import (
	"context"

	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/web/site"
)

type tokenInput struct {
	site.ByID
	Body struct {
		Name string `json:"name"`
	}
}

// A Token is shown once, when it is made.
type Token struct {
	Token string `json:"token"`
}

// People mounts the calls about accounts.
func People(s *site.Site, accounts *people.Service) {
	site.Operation(s, "GET /me", "Get the caller",
		func(_ context.Context, by identity.Person, _ *struct{}) (identity.Person, error) { return by, nil })
	site.Operation(s, "POST /users", "Add a user",
		func(ctx context.Context, by identity.Person, in *struct{ Body people.Account }) (identity.Person, error) {
			return accounts.Create(ctx, by, in.Body)
		})
	site.Operation(s, "POST /users/{id}/tokens", "Make an API token",
		func(ctx context.Context, by identity.Person, in *tokenInput) (Token, error) {
			token, err := accounts.IssueToken(ctx, by, site.ID(in.ID), in.Body.Name)
			return Token{token}, err
		})
}
