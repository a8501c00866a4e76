package people

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
)

// How long the link that sets a password lasts.
const (
	invitationLife = 7 * 24 * time.Hour
	resetLife      = 24 * time.Hour
)

// A Link lets one user choose a password, once.
type Link struct {
	User      identity.Person `json:"user"`
	URL       string          `json:"url" doc:"Give it to the user. It is not shown again."`
	ExpiresAt time.Time       `json:"expires_at"`
}

// Invite adds a user who has no password yet.
func (s *Service) Invite(ctx context.Context, by identity.Person, account Account) (link Link, err error) {
	if account.Password != "" {
		return link, fault.Invalid("An invited user chooses their own password.")
	}
	invited, err := s.Create(ctx, by, account)
	if err != nil {
		return link, err
	}
	return s.newLink(ctx, by, uuid.MustParse(invited.ID), invitationLife, "user.invited")
}

// ResetPassword takes a user's password and sessions away, and returns the link that sets a new one.
func (s *Service) ResetPassword(ctx context.Context, by identity.Person, id uuid.UUID) (Link, error) {
	return s.newLink(ctx, by, id, resetLife, "user.password_reset")
}

// Recover is ResetPassword for whoever holds the database, and so needs no account.
func (s *Service) Recover(ctx context.Context, email string) (Link, error) {
	user, err := db.New(s.Pool).UserGetByEmail(ctx, normalEmail(email))
	if postgres.NoRow(err) {
		return Link{}, fault.NotFound("user")
	} else if err != nil {
		return Link{}, err
	}
	return s.ResetPassword(ctx, identity.Person{ID: "cli", Name: "The command line", Tenant: identity.DefaultTenant, Roles: []string{identity.Admin}}, user.ID)
}

func (s *Service) newLink(ctx context.Context, by identity.Person, id uuid.UUID, life time.Duration, action string) (link Link, err error) {
	err = s.withUser(ctx, by, id, func(q *db.Queries, user db.User) error {
		if err := mayManage(by, user); err != nil {
			return err
		} else if user.Disabled {
			return fault.Conflict("This account is disabled. Enable it first.")
		}
		if err := setPassword(ctx, q, user, ""); err != nil {
			return err
		}
		token, err := auth.Issue(ctx, q, auth.Password, &id, life)
		if err != nil {
			return err
		}
		link = Link{auth.PersonOf(user), s.PublicURL + "/password?token=" + token, time.Now().Add(life).UTC()}
		return record(ctx, q, by.Ref(), user, action, "")
	})
	return link, err
}

// setPassword also ends the user's sessions and links, and lifts the limit on their tries.
func setPassword(ctx context.Context, q *db.Queries, user db.User, hash string) error {
	return errors.Join(
		q.UserSetPassword(ctx, db.UserSetPasswordParams{ID: user.ID, Password: hash}),
		q.TokenDeleteSignIns(ctx, &user.ID),
		q.PasswordTryForget(ctx, emailKey(user.Email)))
}

var errSpentLink = fault.Forbidden("This link has expired or been used. Ask an admin for a new one.")

// LinkOwner returns the user whose password a link would set.
func (s *Service) LinkOwner(ctx context.Context, token string) (identity.Person, error) {
	p, err := s.Authenticate(ctx, auth.Password, token)
	if errors.Is(err, fault.ErrUnauthenticated) {
		return p, errSpentLink
	}
	return p, err
}

// ChoosePassword spends a link on a new password, and returns a session token.
func (s *Service) ChoosePassword(ctx context.Context, token, password string) (string, error) {
	p, err := s.LinkOwner(ctx, token)
	if err != nil {
		return "", err
	}
	return s.replacePassword(ctx, p, password, func(q *db.Queries, _ db.User) error {
		_, err := q.TokenSpend(ctx, db.TokenSpendParams{Hash: auth.Hash(token), Kind: string(auth.Password)})
		if postgres.NoRow(err) {
			return errSpentLink
		}
		return err
	})
}

// ChangePassword replaces one's own password. Every session ends, and the token of a new one is returned.
func (s *Service) ChangePassword(ctx context.Context, by identity.Person, old, password string, from Caller) (string, error) {
	if by.Service != "" {
		return "", fault.Forbidden("A service's customer has no password.")
	}
	checked, err := s.checkPassword(ctx, by.Email, old, from)
	wrong := fault.Invalid("That is not your present password.")
	if errors.Is(err, fault.ErrUnauthenticated) {
		return "", wrong
	} else if err != nil {
		return "", err
	}
	return s.replacePassword(ctx, by, password, func(_ *db.Queries, user db.User) error {
		if user.Password != checked.Password {
			return wrong
		}
		return nil
	})
}

// replacePassword sets p's password if allowed still agrees once their row is held.
func (s *Service) replacePassword(ctx context.Context, p identity.Person, password string, allowed func(*db.Queries, db.User) error) (session string, err error) {
	hash, err := auth.HashPassword(password)
	if err != nil {
		return "", err
	}
	err = s.withUser(ctx, p, uuid.MustParse(p.ID), func(q *db.Queries, user db.User) error {
		if err := allowed(q, user); err != nil {
			return err
		}
		if err := setPassword(ctx, q, user, hash); err != nil {
			return err
		}
		if session, err = auth.Issue(ctx, q, auth.Session, &user.ID, SessionLife); err != nil {
			return err
		}
		return record(ctx, q, p.Ref(), user, "user.password_set", "")
	})
	return session, err
}
