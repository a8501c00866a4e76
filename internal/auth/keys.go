package auth

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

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
	// known has the latest key first. refreshing keeps an older reading from replacing a newer one.
	known      atomic.Pointer[[]Key]
	refreshing sync.Mutex
}

// A Key is one that is published.
type Key struct {
	ID        string    `json:"id"`
	SignsFrom time.Time `json:"signs_from"`

	public *ecdsa.PublicKey
	signer *identity.Signer
}

// OpenKeys loads the signing keys, and makes the first one if there is none.
func OpenKeys(ctx context.Context, pool *pgxpool.Pool, box *secret.Box) (*Keys, error) {
	k := &Keys{queries: db.New(pool), box: box}
	sealed, err := k.generate()
	if err == nil {
		err = k.queries.SigningKeyInsertFirst(ctx, db.SigningKeyInsertFirstParams{ID: rand.Text(), Sealed: sealed})
	}
	if err == nil {
		_, err = k.Refresh(ctx)
	}
	return k, err
}

func (k *Keys) generate() (sealed []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	raw, err := key.Bytes()
	return k.box.Seal(keyPurpose, raw), err
}

// Add stores a new key, which signs from the given time on every node that has refreshed.
func (k *Keys) Add(ctx context.Context, q *db.Queries, signsFrom time.Time) (id string, err error) {
	sealed, err := k.generate()
	if err != nil {
		return "", err
	}
	id = rand.Text()
	return id, q.SigningKeyInsert(ctx, db.SigningKeyInsertParams{ID: id, Sealed: sealed, SignsFrom: signsFrom})
}

// Refresh reads the keys again, and returns them, latest first.
func (k *Keys) Refresh(ctx context.Context) ([]Key, error) {
	k.refreshing.Lock()
	defer k.refreshing.Unlock()
	keys, err := k.read(ctx)
	if err == nil {
		k.known.Store(&keys)
	}
	return keys, err
}

func (k *Keys) read(ctx context.Context) ([]Key, error) {
	rows, err := k.queries.SigningKeyList(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the signing keys: %w", err)
	} else if len(rows) == 0 {
		return nil, errors.New("the database holds no signing key")
	}
	keys := make([]Key, len(rows))
	for i, row := range rows {
		raw, err := k.box.Open(keyPurpose, row.Sealed)
		if err != nil {
			return nil, err
		}
		private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), raw)
		if err != nil {
			return nil, err
		}
		keys[i] = Key{ID: row.ID, SignsFrom: row.SignsFrom.UTC(), public: &private.PublicKey}
		if keys[i].signer, err = identity.NewSigner(row.ID, private); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// Signing returns the one of keys that signs now. A clock that lags the database's gets the oldest.
func Signing(keys []Key) Key {
	for _, key := range keys {
		if !key.SignsFrom.After(time.Now()) {
			return key
		}
	}
	return keys[len(keys)-1]
}

// Sign returns an identity token.
func (k *Keys) Sign(claims identity.Claims) (string, error) {
	return Signing(*k.known.Load()).signer.Sign(claims)
}

// Public returns the keys that check identity tokens. It reads the database, so it has any key that another node signs with.
func (k *Keys) Public(ctx context.Context) (set jose.JSONWebKeySet, err error) {
	keys, err := k.read(ctx)
	for _, key := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: key.public, KeyID: key.ID, Algorithm: string(jose.ES256), Use: "sig"})
	}
	return set, err
}
