package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/mark3labs/mcp-go/client/transport"

	"bridle/internal/httpx"
	"bridle/internal/source"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// verdict says what an error means for the call. A write is refused only where the protocol says so: by 401, 403 or 429,
// by an error about the request itself, or by a session that is gone. After any other it may have been carried out.
func (c *connection) verdict(ctx context.Context, e *exchange, request *tool.Request, err error) tool.Response {
	s, name := c.server, request.Tool.Server
	if oauth.NeedsSignIn(&e.Attempt, err) {
		return s.tokens.AskToSignIn(request)
	}
	refusal, answered := errors.AsType[*rpcError](err)
	lost := c.seemsLost(e, refusal, err)
	gone := lost && (!e.Write || !e.Left || c.sessionIsGone(ctx, e))
	if lost {
		s.retire(c)
	}
	if answered || ctx.Err() != nil {
		s.health.SetStale(true) // the tool may be gone, or the server hung
	} else if c.life.Err() == nil {
		s.health.Failed(cause(err))
	}
	switch {
	case !e.Left:
		return source.TurnedAway(tool.Unsent, name, cause(err))
	case gone, e.Status == http.StatusTooManyRequests, e.Status == http.StatusUnauthorized && s.tokens != nil:
		response := source.TurnedAway(tool.Failed, name, cause(err))
		if response.RetryAfter = httpx.RetryAfter(e.Header); gone && e.Write {
			response.MostAttempts = 2
		}
		return response
	case answered && e.rejectedBy(refusal):
		return source.Failure(tool.Failed, false, "TOOL_ERROR: %s", refusal.Message)
	case e.refused():
		return source.Failure(tool.Failed, false, "TOOL_ERROR: the server %s refused the call: %s", name, cause(err))
	case answered:
		return source.Failure(tool.Unknown, false, "SERVER_ERROR: the server %s failed while handling the call: %s", name, refusal.Message)
	}
	return source.NoReply(name, cause(err))
}

func (e *exchange) refused() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden ||
		!e.Write && e.Status >= http.StatusMultipleChoices && e.Status < http.StatusInternalServerError && e.Status != http.StatusRequestTimeout
}

func (e *exchange) rejectedBy(refusal *rpcError) bool {
	return e.Status < http.StatusInternalServerError && (slices.Contains(rejections, refusal.Code) || !e.Write && refusal.Code != protocol.INTERNAL_ERROR)
}

// rejections holds the codes that refuse the request itself. Any other can come from a gateway that lost a running call.
var rejections = []int{
	protocol.PARSE_ERROR, protocol.INVALID_REQUEST, protocol.METHOD_NOT_FOUND, protocol.INVALID_PARAMS, protocol.RESOURCE_NOT_FOUND,
	protocol.HEADER_MISMATCH, protocol.MISSING_REQUIRED_CLIENT_CAPABILITY, protocol.UNSUPPORTED_PROTOCOL_VERSION, protocol.URL_ELICITATION_REQUIRED,
}

// seemsLost reports whether the server answered as it does to a session that it has forgotten, as after a restart.
// A stream that cannot be resumed is another matter: its call had been taken.
func (c *connection) seemsLost(e *exchange, refusal *rpcError, err error) bool {
	return e.Status == http.StatusNotFound || !e.Left && errors.Is(err, transport.ErrSessionTerminated) ||
		e.Status == http.StatusBadRequest && c.inSession(e) && (refusal == nil || refusal.Code != protocol.INVALID_PARAMS)
}

// inSession reports whether e's last request named a session: in a header or, with the older SSE, in its address.
func (c *connection) inSession(e *exchange) bool {
	return e.Sent.Header.Get(transport.HeaderKeySessionID) != "" || c.kind == spec.SSE
}

// sessionIsGone pings the session that a write was sent in. It cannot go through mcp-go, which forgets a session at its first 404.
func (c *connection) sessionIsGone(ctx context.Context, e *exchange) bool {
	if !c.inSession(e) {
		return false
	}
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, c.lastID.Add(1))
	ping, err := http.NewRequestWithContext(ctx, http.MethodPost, e.Sent.URL.String(), strings.NewReader(body))
	if err != nil {
		return false
	}
	ping.Header = e.Sent.Header.Clone()
	ping.Header.Del(source.KeyHeader)
	response, err := c.server.pool.Web.Shared.RoundTrip(ping)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusBadRequest
}

// cause is source.Cause, in plain words for mcp-go's own errors.
func cause(err error) string {
	if errors.Is(err, transport.ErrAuthorizationRequired) {
		return "it asks for credentials (HTTP 401): give it a valid header, or a way to sign in"
	}
	return source.Cause(err)
}
