package people

import (
	"context"
	"crypto/subtle"
	"time"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
)

// SessionLife is how long a sign-in lasts.
const SessionLife = 14 * 24 * time.Hour

// tokenAdmin is the account behind the admin token. It has no password.
var tokenAdmin = db.UserEnsureParams{ID: uuid.MustParse("00000000-0000-4000-8000-000000000001"), Email: "admin-token@bridle.invalid", Name: "Admin token"}

// Open prepares the account behind the admin token, if there is such a token.
func (s *Service) Open(ctx context.Context) error {
	if s.AdminToken == "" {
		return nil
	}
	return db.New(s.Pool).UserEnsure(ctx, tokenAdmin)
}

// Authenticate returns the person whose token this is.
func (s *Service) Authenticate(ctx context.Context, kind auth.Kind, token string) (identity.Person, error) {
	var user db.User
	var err error
	if kind == auth.API && s.AdminToken != "" && subtle.ConstantTimeCompare(auth.Hash(token), auth.Hash(s.AdminToken)) == 1 {
		user, err = db.New(s.Pool).UserGet(ctx, tokenAdmin.ID)
	} else {
		user, err = db.New(s.Pool).TokenOwner(ctx, db.TokenOwnerParams{Hash: auth.Hash(token), Kind: string(kind)})
	}
	if postgres.NoRow(err) || user.Disabled {
		return identity.Person{}, fault.Refuse(fault.ErrUnauthenticated, "The token is missing, expired or not valid.")
	}
	return auth.PersonOf(user), err
}

// SignIn checks a password and returns a session token.
func (s *Service) SignIn(ctx context.Context, email, password string) (string, error) {
	user, err := db.New(s.Pool).UserGetByEmail(ctx, normalEmail(email))
	if err != nil && !postgres.NoRow(err) {
		return "", err
	}
	if !auth.CheckPassword(password, user.Password) || user.Disabled {
		return "", fault.Refuse(fault.ErrUnauthenticated, "That email and password do not match an account.")
	}
	return s.StartSession(ctx, auth.PersonOf(user))
}

// StartSession signs in a user whom the caller has already authenticated.
func (s *Service) StartSession(ctx context.Context, p identity.Person) (token string, err error) {
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if token, err = auth.Issue(ctx, q, auth.Session, new(uuid.MustParse(p.ID)), "", SessionLife); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: p.Tenant, By: p.Ref(), Action: "user.signed_in", Subject: p.ID})
	})
	return token, err
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, token string) error {
	if _, err := db.New(s.Pool).TokenSpend(ctx, db.TokenSpendParams{Hash: auth.Hash(token), Kind: string(auth.Session)}); !postgres.NoRow(err) {
		return err
	}
	return nil
}
