package identity

import (
	"crypto/ecdsa"
	"fmt"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

// Issuer is the iss claim of every identity token.
const Issuer = "bridle"

// Claims are what a tool learns about a call.
type Claims struct {
	Issuer   string   `json:"iss"`
	Subject  string   `json:"sub"`
	Audience string   `json:"aud"`
	IssuedAt int64    `json:"iat"`
	Expires  int64    `json:"exp"`
	Tenant   string   `json:"tenant"`
	Roles    []string `json:"roles"`
	Task     string   `json:"task"`
	Tool     string   `json:"tool"`
	// Service is set when Subject is an id that this service gave to its own customer.
	Service string `json:"azp,omitempty"`
}

// A Signer signs identity tokens with one key.
type Signer struct{ signer jose.Signer }

// NewSigner returns a Signer for a P-256 key. ES256 is the cheapest algorithm that JWT libraries all read.
func NewSigner(keyID string, key *ecdsa.PrivateKey) (*Signer, error) {
	signer, err := jose.NewSigner(
		jose.SigningKey{Algorithm: jose.ES256, Key: jose.JSONWebKey{Key: key, KeyID: keyID}},
		new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return nil, fmt.Errorf("make signer: %w", err)
	}
	return &Signer{signer}, nil
}

// Sign returns the claims as a JWT.
func (s *Signer) Sign(claims Claims) (string, error) {
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", err
	}
	signed, err := s.signer.Sign(payload)
	if err != nil {
		return "", fmt.Errorf("sign identity: %w", err)
	}
	return signed.CompactSerialize()
}
