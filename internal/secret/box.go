// Package secret encrypts what must not be read at rest, and keeps secrets out of other text.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// ErrWrongKey means that data was sealed with another key.
var ErrWrongKey = errors.New("the secret key is not the one that this database was encrypted with: set BRIDLE_SECRET_KEY to the original, or restore secret.key")

const keyBytes = 32

// A Box seals and opens with one key.
type Box struct{ aead cipher.AEAD }

// NewBox takes a key of 32 bytes in base64.
func NewBox(key string) (*Box, error) {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(key))
	if err != nil || len(raw) != keyBytes {
		return nil, errors.New("the secret key must be 32 bytes in base64, such as `openssl rand -base64 32` prints")
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{aead}, err
}

// NewKey returns a random key.
func NewKey() string {
	raw := make([]byte, keyBytes)
	_, _ = rand.Read(raw) // it never fails
	return base64.StdEncoding.EncodeToString(raw)
}

// KeyFromFile reads a key, and generates the file first if there is none.
func KeyFromFile(path string) (string, error) {
	key, err := os.ReadFile(path) //nolint:gosec // in the operator's data folder
	if !errors.Is(err, fs.ErrNotExist) {
		return string(key), err
	}
	// Synced and then renamed: a key that a crash loses takes every stored secret with it.
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) //nolint:gosec // as above
	if err != nil {
		return "", err
	}
	fresh := NewKey()
	_, err = fmt.Fprintln(file, fresh)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return fresh, os.Rename(file.Name(), path)
}

// Seal encrypts plain for one purpose, so that it cannot be passed off as something else.
func (b *Box) Seal(purpose string, plain []byte) []byte {
	return b.aead.Seal(nil, nil, plain, []byte(purpose)) //nolint:gosec // this AEAD picks its own nonce
}

// Open reverses Seal.
func (b *Box) Open(purpose string, sealed []byte) ([]byte, error) {
	plain, err := b.aead.Open(nil, nil, sealed, []byte(purpose))
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}
