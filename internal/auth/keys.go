package auth

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"

	"github.com/go-jose/go-jose/v4"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/identity"
	"bridle/internal/secret"
)

const keyPurpose = "signing key"

// Keys signs identity tokens, and publishes the keys that check them.
type Keys struct {
	queries *db.Queries
	box     *secret.Box
	signer  *identity.Signer
}

// OpenKeys loads the signing key, and makes the first one if there is none.
func OpenKeys(ctx context.Context, pool *pgxpool.Pool, box *secret.Box) (*Keys, error) {
	k := &Keys{queries: db.New(pool), box: box}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	raw, err := key.Bytes()
	if err != nil {
		return nil, err
	}
	if err := k.queries.SigningKeyInsertFirst(ctx, db.SigningKeyInsertFirstParams{ID: rand.Text(), Sealed: box.Seal(keyPurpose, raw)}); err != nil {
		return nil, err
	}
	keys, err := k.read(ctx)
	if err != nil {
		return nil, err
	}
	k.signer, err = identity.NewSigner(keys[0].id, keys[0].key)
	return k, err
}

type signingKey struct {
	id  string
	key *ecdsa.PrivateKey
}

// read returns the keys, newest first.
func (k *Keys) read(ctx context.Context) ([]signingKey, error) {
	rows, err := k.queries.SigningKeyList(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the signing keys: %w", err)
	}
	keys := make([]signingKey, len(rows))
	for i, row := range rows {
		raw, err := k.box.Open(keyPurpose, row.Sealed)
		if err != nil {
			return nil, err
		}
		keys[i].id = row.ID
		if keys[i].key, err = ecdsa.ParseRawPrivateKey(elliptic.P256(), raw); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// Sign returns an identity token.
func (k *Keys) Sign(claims identity.Claims) (string, error) { return k.signer.Sign(claims) }

// Public returns the keys that check identity tokens.
func (k *Keys) Public(ctx context.Context) (set jose.JSONWebKeySet, err error) {
	keys, err := k.read(ctx)
	for _, key := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: key.key.Public(), KeyID: key.id, Algorithm: string(jose.ES256), Use: "sig"})
	}
	return set, err
}
