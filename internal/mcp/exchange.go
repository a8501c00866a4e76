package mcp

import (
	"context"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
)

// An exchange is one request as the transport saw it. mcp-go's client handles the protocol, but
// its decoding is inexact and fails a whole list for one tool, so results are taken from beneath it.
type exchange struct {
	// write asks for a request that nothing will send again.
	write bool

	result  []byte
	failure *protocol.JSONRPCErrorDetails
	// unsent is true when the request certainly did not reach the server. status is HTTP's.
	unsent bool
	status int
}

type exchangeKey struct{}

func (e *exchange) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e)
}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

func tap(ctx context.Context, inner transport.Interface, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := inner.SendRequest(ctx, request)
	if e := exchangeOf(ctx); e != nil && response != nil {
		e.result, e.failure = response.Result, response.Error
		response.Result = []byte(`{"content":[]}`)
	}
	return response, err
}

// The taps embed concrete transports, because the client looks for their optional methods.
type (
	httpTap  struct{ *transport.StreamableHTTP }
	stdioTap struct{ *transport.Stdio }
)

func (t httpTap) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	return tap(ctx, t.StreamableHTTP, request)
}

func (t stdioTap) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	return tap(ctx, t.Stdio, request)
}
