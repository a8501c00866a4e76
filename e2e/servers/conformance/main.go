// Command conformance is Bridle's MCP client, for the official conformance suite to drive. It stands
// in for the people: it grants every sign-in, and answers every question with the defaults.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"bridle/internal/httpx"
	"bridle/internal/quota"
	"bridle/internal/source/mcp"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1], os.Getenv("MCP_CONFORMANCE_SCENARIO"), os.Getenv("MCP_CONFORMANCE_CONTEXT")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A session holds the one credential.
type session struct {
	pool     *mcp.Pool
	settings spec.Server

	mu         sync.Mutex
	credential oauth.Credential
}

func (s *session) Get(ctx context.Context, holder oauth.Holder) (oauth.Credential, error) {
	return s.Update(ctx, holder, func(c oauth.Credential) (oauth.Credential, error) { return c, nil })
}

func (s *session) Update(_ context.Context, _ oauth.Holder, change func(oauth.Credential) (oauth.Credential, error)) (_ oauth.Credential, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.credential, err = change(s.credential)
	return s.credential, err
}

func run(ctx context.Context, address, scenario, given string) error {
	s := &session{settings: spec.Server{Name: "suite", URL: address}}
	web := httpx.NewTransports()
	s.pool = mcp.NewPool(mcp.Options{Log: slog.Default(), Web: web, OAuth: &oauth.Service{Web: web, Credentials: s}, Results: new(quota.Memory).NewSlots()})
	defer s.pool.Close()
	if strings.HasPrefix(scenario, "auth/") {
		s.settings.OAuth = spec.OAuth{Grant: spec.Shared, ClientID: gjson.Get(given, "client_id").Str, ClientSecret: spec.Secret(gjson.Get(given, "client_secret").Str)}
	}
	if strings.HasPrefix(scenario, "auth/client-credentials") {
		s.settings.OAuth.Grant = spec.ClientCredentials
	}
	err := s.useEveryTool(ctx)
	for signIns := 0; errors.Is(err, oauth.ErrSignIn) && signIns < 3; signIns++ {
		if err = s.signIn(ctx); err == nil {
			err = s.useEveryTool(ctx)
		}
	}
	return err
}

func (s *session) useEveryTool(ctx context.Context) error {
	listing, err := s.pool.List(ctx, s.settings)
	for _, listed := range listing.Tools {
		request := &tool.Request{Tool: &tool.Tool{Server: s.settings.Name, Source: tool.ReadDefinition(listed)}, Arguments: []byte(`{"a":2,"b":3}`)}
		response := s.pool.Call(ctx, s.settings, request)
		if response.Status == tool.NeedsInput {
			request.Input = &tool.Input{State: response.Input.State, Answer: "{}"}
			response = s.pool.Call(ctx, s.settings, request)
		}
		if fmt.Println(response.Status, response.Text); strings.HasPrefix(response.Text, "SIGN_IN_NEEDED") {
			return oauth.ErrSignIn
		}
	}
	return err
}

func (s *session) signIn(ctx context.Context) error {
	earlier, _ := s.Get(ctx, oauth.Holder{})
	in, err := s.pool.OAuth.BeginSignIn(ctx, s.settings, "http://127.0.0.1/never-visited", earlier)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, in.URL, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultTransport.RoundTrip(request) // it follows no redirect
	if err != nil {
		return err
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return err
	}
	_, err = s.Update(ctx, oauth.Holder{}, func(oauth.Credential) (oauth.Credential, error) {
		return s.pool.OAuth.FinishSignIn(ctx, in, back.Query())
	})
	return err
}
