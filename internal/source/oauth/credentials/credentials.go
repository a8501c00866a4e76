// Package credentials keeps, encrypted, what signing in to servers has granted.
package credentials

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/secret"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Store keeps, encrypted, the OAuth tokens that Bridle holds for servers.
type Store struct {
	Pool *pgxpool.Pool
	Box  *secret.Box
}

// A SignIn is one under way, and the credential that it is for.
type SignIn struct {
	Holder oauth.Holder `json:"holder"`
	SignIn oauth.SignIn `json:"sign_in"`
}

const signInPurpose = "server sign-in"

// credentialPurpose keeps one holder's tokens from being opened as another's.
func credentialPurpose(h oauth.Holder) string {
	return "server credential\n" + h.Server + "\n" + h.URL + "\n" + h.Person
}

func (s *Store) seal(h oauth.Holder, c oauth.Credential) []byte {
	plain, _ := json.Marshal(c) // it was decoded from JSON
	return s.Box.Seal(credentialPurpose(h), plain)
}

func (s *Store) open(h oauth.Holder, sealed []byte) (c oauth.Credential, err error) {
	plain, err := s.Box.Open(credentialPurpose(h), sealed)
	if err != nil {
		return c, err
	}
	return c, json.Unmarshal(plain, &c)
}

// Get implements oauth.Credentials.
func (s *Store) Get(ctx context.Context, h oauth.Holder) (c oauth.Credential, err error) {
	sealed, err := db.New(s.Pool).ServerCredentialGet(ctx, db.ServerCredentialGetParams{Server: h.Server, Person: h.Person, Url: h.URL})
	if postgres.NoRow(err) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	return s.open(h, sealed)
}

// Update implements oauth.Credentials. A sign-in or sign-out made meanwhile wins.
func (s *Store) Update(ctx context.Context, h oauth.Holder, change func(oauth.Credential) (oauth.Credential, error)) (oauth.Credential, error) {
	q := db.New(s.Pool)
	for {
		leased, err := q.ServerCredentialLease(ctx, db.ServerCredentialLeaseParams{Server: h.Server, Person: h.Person, Url: h.URL})
		if postgres.NoRow(err) {
			if c, err := s.Get(ctx, h); err != nil || c == (oauth.Credential{}) {
				return c, err
			}
			time.Sleep(50 * time.Millisecond)
			continue
		} else if err != nil {
			return oauth.Credential{}, err
		}
		release := db.ServerCredentialReleaseParams{Server: h.Server, Person: h.Person, Leased: leased, Sealed: leased}
		c, err := s.open(h, leased)
		if err == nil {
			c, err = change(c)
		}
		if err == nil {
			release.Sealed = s.seal(h, c)
		}
		return c, errors.Join(err, q.ServerCredentialRelease(context.WithoutCancel(ctx), release))
	}
}

// Put stores what a person's signing in has granted.
func (s *Store) Put(ctx context.Context, by identity.Person, h oauth.Holder, c oauth.Credential) error {
	return s.audited(ctx, by, "server.signed_in", h, func(q *db.Queries) error { return q.ServerCredentialPut(ctx, s.row(h, c)) })
}

// Delete forgets a credential.
func (s *Store) Delete(ctx context.Context, by identity.Person, h oauth.Holder) error {
	return s.audited(ctx, by, "server.signed_out", h, func(q *db.Queries) error {
		return q.ServerCredentialDelete(ctx, db.ServerCredentialDeleteParams{Server: h.Server, Person: h.Person})
	})
}

func (s *Store) audited(ctx context.Context, by identity.Person, action string, h oauth.Holder, change func(*db.Queries) error) error {
	entry := audit.Entry{Tenant: by.Tenant, By: by.Ref(), Action: action, Subject: h.Server}
	if h.Person == "" {
		entry.Detail = "The server's own sign-in."
	}
	return postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if err := change(q); err != nil {
			return err
		}
		return audit.Record(ctx, q, entry)
	})
}

// Retain forgets the credentials of all but these servers at these addresses.
func (s *Store) Retain(ctx context.Context, servers []spec.Server) error {
	kept := []string{}
	for _, server := range servers {
		if server.OAuth.SignsIn() {
			kept = append(kept, server.Name+" "+server.Recipient())
		}
	}
	return db.New(s.Pool).ServerCredentialRetain(ctx, kept)
}

// Begin keeps a sign-in until its browser comes back, to this node or another.
func (s *Store) Begin(ctx context.Context, by identity.Person, in SignIn) error {
	plain, err := json.Marshal(in)
	if err != nil {
		return err
	}
	owner, _ := uuid.Parse(by.ID) // what is no user's id names no owner
	return db.New(s.Pool).ServerSignInInsert(ctx, db.ServerSignInInsertParams{
		State: in.SignIn.State, StartedBy: by.Key(), Sealed: s.Box.Seal(signInPurpose, plain), UserID: owner,
	})
}

// Take returns a sign-in once, and only to the person who began it.
func (s *Store) Take(ctx context.Context, by identity.Person, state string) (in SignIn, err error) {
	sealed, err := db.New(s.Pool).ServerSignInTake(ctx, db.ServerSignInTakeParams{State: value.Clean(state, 100), StartedBy: by.Key()})
	if postgres.NoRow(err) {
		return in, fault.Invalid("This sign-in has expired, or is not one that you began. Start it again.")
	} else if err != nil {
		return in, err
	}
	plain, err := s.Box.Open(signInPurpose, sealed)
	if err != nil {
		return in, err
	}
	return in, json.Unmarshal(plain, &in)
}
