// Package oauth gets and renews the access tokens of servers of every kind.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"bridle/internal/httpx"
	"bridle/internal/secret"
	"bridle/internal/source"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// ErrSignIn means that nothing can be sent until a person signs in to the server.
var ErrSignIn = errors.New("someone must sign in to it")

// A Holder names a credential. It has the server's address, so pointing a name elsewhere takes no token there.
type Holder struct {
	Server, URL string
	// Person is empty for the server's own credential, which lists its tools and makes shared calls.
	Person string
}

// HolderOf names the credential of a person, or with none the server's own.
func HolderOf(settings spec.Server, person string) Holder {
	return Holder{settings.Name, settings.Recipient(), person}
}

// Credentials is where credentials are kept.
type Credentials interface {
	// Get returns the zero Credential if there is none.
	Get(ctx context.Context, holder Holder) (Credential, error)
	// Update changes a credential that exists. Updates take turns across nodes, since a refresh token may work only once.
	Update(ctx context.Context, holder Holder, change func(Credential) (Credential, error)) (Credential, error)
}

// A Service signs in to servers, and keeps their tokens fresh.
type Service struct {
	Web httpx.Transports
	// Credentials keeps what people's signing in has granted.
	Credentials Credentials
	// SignInPage is where a requester is sent to sign in to a server.
	SignInPage string

	renewing singleflight.Group
	// own holds, by ownKey, the Credential of client credentials, which any node can get again.
	own sync.Map
}

type ownKey struct {
	Holder
	spec.OAuth
}

// used lets a header that an admin gave win over any token.
func used(settings spec.Server) bool {
	for name := range settings.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return settings.OAuth.Grant != ""
}

// Person names the requester where a call is made with that person's own sign-in, and else nobody.
func Person(settings spec.Server, request *tool.Request) string {
	if settings.OAuth.Grant == spec.PerPerson && used(settings) {
		return request.Requester.Key()
	}
	return ""
}

// Tokens gives a server's requests their access tokens. The nil Tokens gives none.
type Tokens struct {
	service  *Service
	settings spec.Server
	holder   Holder
}

// Tokens returns those of one person, or with none the server's own. It returns nil for a server without OAuth.
func (s *Service) Tokens(settings spec.Server, person string) *Tokens {
	if !used(settings) {
		return nil
	}
	return &Tokens{s, settings.Resolved(), HolderOf(settings, person)}
}

func (c Credential) usable(refused string) bool {
	return c.Access != "" && c.Access != refused && (c.RenewAt.IsZero() || time.Now().Before(c.RenewAt))
}

func (t *Tokens) current(ctx context.Context) (Credential, error) {
	if t.settings.OAuth.SignsIn() {
		return t.service.Credentials.Get(ctx, t.holder)
	}
	own, _ := t.service.own.Load(ownKey{t.holder, t.settings.OAuth})
	c, _ := own.(Credential)
	return c, nil
}

// get returns a credential whose token is current, and is not the one that the server has refused.
func (t *Tokens) get(ctx context.Context, refused string) (Credential, error) {
	if c, err := t.current(ctx); err != nil || c.usable(refused) {
		return c, err
	}
	renewal := t.service.renewing.DoChan(fmt.Sprintf("%q", []any{t.holder, t.settings.OAuth, refused}), func() (any, error) {
		// A renewal goes on if its caller gives up, or the only working refresh token would be lost.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), source.ConnectTimeout)
		defer cancel()
		if !t.settings.OAuth.SignsIn() {
			return t.asClient(ctx)
		}
		return t.service.Credentials.Update(ctx, t.holder, func(c Credential) (Credential, error) { return t.refresh(ctx, c, refused) })
	})
	select {
	case result := <-renewal:
		c, _ := result.Val.(Credential)
		if result.Err != nil {
			return c, fmt.Errorf("no access token could be had: %s", source.Cause(result.Err))
		} else if c.Access == "" {
			return c, ErrSignIn
		}
		return c, nil
	case <-ctx.Done():
		return Credential{}, ctx.Err()
	}
}

func (t *Tokens) asClient(ctx context.Context) (Credential, error) {
	a, err := t.service.discover(ctx, t.settings)
	if err != nil {
		return Credential{}, err
	}
	grant := url.Values{}
	if a.scope != "" {
		grant.Set("scope", a.scope)
	}
	c, err := t.service.redeem(ctx, Credential{Client: a.client(t.settings.OAuth, "")}, grant)
	if err == nil {
		t.service.own.Store(ownKey{t.holder, t.settings.OAuth}, c)
	}
	return c, err
}

// refresh empties a credential that can no longer be renewed.
func (t *Tokens) refresh(ctx context.Context, c Credential, refused string) (Credential, error) {
	if c.usable(refused) { // another node was first
		return c, nil
	}
	if c.Client.ID == t.settings.OAuth.ClientID {
		c.Client.Secret = string(t.settings.OAuth.ClientSecret)
	}
	if c.Refresh != "" {
		renewed, err := t.service.redeem(ctx, c, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.Refresh}})
		if refusal, _ := errors.AsType[*oauth2.RetrieveError](err); refusal == nil || refusal.ErrorCode != "invalid_grant" && refusal.ErrorCode != "invalid_client" {
			return renewed, err
		}
	}
	c.Access, c.Refresh = "", ""
	return c, nil
}

// Send sends a request with a token. One that the server refuses is renewed, and the request
// sent again, unless it is a write: that is for the harness to do, and to record.
func (t *Tokens) Send(web httpx.Transports, a *httpx.Attempt, request *http.Request) (*http.Response, error) {
	if t == nil {
		return web.Send(a, request)
	}
	ctx := request.Context()
	c, err := t.get(ctx, "")
	for retry := !a.Write; err == nil; retry = false {
		signed := request.Clone(ctx)
		signed.Header.Set("Authorization", "Bearer "+c.Access)
		if request.GetBody != nil {
			signed.Body, _ = request.GetBody() // it is in memory
		}
		a.Bearer = c.Access
		var response *http.Response
		if response, err = web.Send(a, signed); err != nil {
			break
		}
		switch {
		case response.StatusCode == http.StatusUnauthorized && (retry || a.Write):
			if c, err = t.get(ctx, c.Access); err == nil && !retry {
				return response, nil
			}
		case response.StatusCode == http.StatusForbidden && t.wantsMore(ctx, c, challenge(response.Header)):
			err = fmt.Errorf("%w again, to grant more access", ErrSignIn)
		default:
			return response, nil
		}
		_ = response.Body.Close()
	}
	return nil, err
}

// wantsMore notes a scope that the server demands and that nobody has been asked for yet.
func (t *Tokens) wantsMore(ctx context.Context, c Credential, asked map[string]string) bool {
	if !t.settings.OAuth.SignsIn() || asked["error"] != "insufficient_scope" || union(c.Scope, asked["scope"]) == union(c.Scope) {
		return false
	}
	_, err := t.service.Credentials.Update(ctx, t.holder, func(c Credential) (Credential, error) {
		c.Wanted = union(c.Wanted, asked["scope"])
		return c, nil
	})
	return err == nil
}

// NeedsSignIn reports whether an attempt did nothing, for want of a sign-in.
func NeedsSignIn(a *httpx.Attempt, err error) bool {
	return errors.Is(err, ErrSignIn) && (!a.Left || a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden)
}

// Scrub takes the attempt's access token out of its response, since the configuration's scrubber does not know it.
func Scrub(a *httpx.Attempt, response tool.Response) tool.Response {
	if a.Bearer == "" {
		return response
	}
	var scrubber secret.Scrubber
	scrubber.Add("token", a.Bearer)
	return scrubber.Response(response)
}

// AskToSignIn turns to the requester where it is the requester who signs in.
func (t *Tokens) AskToSignIn(request *tool.Request) tool.Response {
	name := t.settings.Name
	switch {
	case t.holder.Person == "":
		return source.Failure(tool.Unsent, false, "SIGN_IN_NEEDED: an admin must sign in to the server %s. Nothing was done.", name)
	case request.Requester.Service != "":
		return source.Failure(tool.Unsent, false, "SIGN_IN_NEEDED: each person signs in to the server %s, which a requester with no account cannot do. Nothing was done.", name)
	case request.Input != nil && request.Input.Declined:
		return source.Failure(tool.Unsent, false, "SIGN_IN_NEEDED: the requester chose not to sign in to the server %s. Nothing was done.", name)
	}
	text := fmt.Sprintf("To go on, sign in to %s at %s and then answer \"done\" here.", name, t.service.SignInPage)
	return tool.Response{Status: tool.NeedsInput, Text: text, Input: &tool.Input{Question: text, Begun: request.Input != nil && request.Input.Begun}}
}
