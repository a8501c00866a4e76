package auth

import (
	"cmp"
	"sync"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"

	"bridle/internal/fault"
)

// cost is the least that OWASP recommends for Argon2id.
var cost = &argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// hashing bounds the memory that a flood of sign-ins can take.
var hashing = make(chan struct{}, 4)

// HashPassword refuses a password that is too short or absurdly long.
func HashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < 10 || len(password) > 1000 {
		return "", fault.Invalid("A password has at least 10 characters, and at most 1,000 bytes.")
	}
	hashing <- struct{}{}
	defer func() { <-hashing }()
	return argon2id.CreateHash(password, cost)
}

var decoy = sync.OnceValue(func() string {
	hash, _ := argon2id.CreateHash("no account has this hash", cost) // it fails only if the system has no randomness
	return hash
})

// CheckPassword takes as long for an empty hash as for a real one, so timing reveals no accounts.
func CheckPassword(password, hash string) bool {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	matches, _ := argon2id.ComparePasswordAndHash(password, cmp.Or(hash, decoy()))
	return matches && hash != ""
}
