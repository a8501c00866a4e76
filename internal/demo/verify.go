package demo

import (
	"context"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"bridle/internal/identity"
)

// newVerifier makes a server refuse any call that Bridle has not signed for it.
func newVerifier(bridleURL, serverName string) server.ToolHandlerMiddleware {
	keys := oidc.NewRemoteKeySet(context.Background(), bridleURL+"/.well-known/jwks.json")
	verifier := oidc.NewVerifier(identity.Issuer, keys, &oidc.Config{ClientID: serverName, SupportedSigningAlgs: []string{oidc.ES256}})
	return func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if _, err := verifier.Verify(ctx, call.Header.Get("Bridle-Identity")); err != nil {
				return mcp.NewToolResultErrorFromErr("the caller's identity is not valid", err), nil
			}
			return next(ctx, call)
		}
	}
}
