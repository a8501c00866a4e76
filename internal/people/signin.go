package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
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

// SignIn checks a password and returns a session token. from is the caller's network address.
func (s *Service) SignIn(ctx context.Context, email, password, from string) (string, error) {
	user, err := s.checkPassword(ctx, normalEmail(email), password, from)
	if err != nil {
		return "", err
	}
	return s.startSession(ctx, user, SessionLife, "by password")
}

// Wrong passwords that are taken in one period, before the next try must wait for its end.
const (
	triesPeriod     = 15 * time.Minute
	triesPerEmail   = 10
	triesPerAddress = 100
)

func emailKey(email string) []byte { return auth.Hash("email " + email) }

// checkPassword counts a try before it checks it, so that guesses made at once cannot pass the limit together.
func (s *Service) checkPassword(ctx context.Context, email, password, from string) (user db.User, err error) {
	q, addressKey := db.New(s.Pool), auth.Hash("address "+network(from))
	if err := q.PasswordTrySweep(ctx); err != nil {
		return user, err
	}
	if err := countTry(ctx, q, addressKey, triesPerAddress); err != nil {
		return user, err
	}
	if err := countTry(ctx, q, emailKey(email), triesPerEmail); err != nil {
		return user, err
	}
	if user, err = q.UserGetByEmail(ctx, email); err != nil && !postgres.NoRow(err) {
		return user, err
	}
	if auth.CheckPassword(password, user.Password) && !user.Disabled {
		return user, errors.Join(q.PasswordTryForget(ctx, emailKey(email)), q.PasswordTryTakeBack(ctx, addressKey))
	}
	// What was typed as an unknown email may be a password, so it is not kept.
	entry := audit.Entry{Tenant: identity.DefaultTenant, By: stranger, Action: "refused.sign_in", Detail: "no such account, from " + from}
	if err == nil {
		entry.Tenant, entry.Subject, entry.Detail = user.Tenant, user.ID.String(), "wrong password or disabled account, from "+from
	}
	return user, cmp.Or(audit.Record(ctx, q, entry), fault.Refuse(fault.ErrUnauthenticated, "That email and password do not match an account."))
}

var stranger = identity.Ref{Name: "Not signed in"}

// network groups IPv6 addresses by their /64, since one caller usually holds all of it.
func network(from string) string {
	if address, err := netip.ParseAddr(from); err == nil && address.Unmap().Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return from
}

func countTry(ctx context.Context, q *db.Queries, key []byte, most int) error {
	count, err := q.PasswordTryAdd(ctx, db.PasswordTryAddParams{Key: key, EndsAt: time.Now().Add(triesPeriod)})
	if err != nil || count.Tries <= most {
		return err
	}
	wait := max(time.Until(count.EndsAt), time.Second)
	return &fault.Refusal{Kind: fault.ErrTooMany, RetryAfter: wait,
		Message: fmt.Sprintf("There have been too many wrong passwords. Try again in %.0f min, or ask an admin to reset yours.", math.Ceil(wait.Minutes()))}
}

// StartSession signs in a user whom the caller has already authenticated.
func (s *Service) StartSession(ctx context.Context, p identity.Person) (string, error) {
	user, err := db.New(s.Pool).UserGet(ctx, uuid.MustParse(p.ID))
	if err != nil {
		return "", err
	}
	return s.startSession(ctx, user, SessionLife, "by a link")
}

// startSession holds the user's row, so that a sign-in which races a reset cannot outlive it.
func (s *Service) startSession(ctx context.Context, user db.User, life time.Duration, how string) (token string, err error) {
	p := auth.PersonOf(user)
	err = s.withUser(ctx, p, user.ID, func(q *db.Queries, now db.User) error {
		if now.Disabled || now.Password != user.Password {
			return fault.Refuse(fault.ErrUnauthenticated, "This account cannot sign in. Ask an admin.")
		}
		if err := q.TokenDeleteExpiredSignIns(ctx, &user.ID); err != nil {
			return err
		}
		if token, err = auth.Issue(ctx, q, auth.Session, &user.ID, life); err != nil {
			return err
		}
		return record(ctx, q, p.Ref(), user, "user.signed_in", how)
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
