package mcp

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"bridle/internal/httpx"
	"bridle/internal/source"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// The versions of the protocol that a handshake can offer.
const (
	newest = protocol.LATEST_PROTOCOL_VERSION
	older  = protocol.LATEST_LEGACY_PROTOCOL_VERSION
)

// A connection is one session with a server. mcp-go's client makes the handshake. Other requests go
// straight to its transport, since the client decodes inexactly, fails a whole list for one tool, and
// encodes each call four times.
type connection struct {
	server    *server
	kind      spec.Transport
	transport transport.Interface
	life      context.Context //nolint:containedctx // it ends with the connection, and says why
	end       context.CancelCauseFunc
	lastID    atomic.Int64

	// These are set by the handshake.
	version      string
	capabilities protocol.ServerCapabilities
	instructions string
	// stateless is true from protocol 2026-07-28, in which every request has the members of meta in its _meta.
	stateless bool
	meta      []byte

	mu      sync.Mutex
	open    map[int64]*exchange
	retired bool
}

func newConnection(s *server, kind spec.Transport) *connection {
	c := &connection{server: s, kind: kind, open: map[int64]*exchange{}}
	c.life, c.end = context.WithCancelCause(s.life)
	// Clear of the handshake's ids, and of those of a connection on which a question was asked.
	c.lastID.Store(1<<30 + rand.Int64N(1<<29)) //nolint:gosec // no secret
	return c
}

func (c *connection) handshake(version string) error {
	mcpClient := client.NewClient(c.transport, client.WithProtocolVersion(version))
	mcpClient.OnNotification(c.notified)
	if err := mcpClient.Start(c.life); err != nil {
		return err
	}
	var request protocol.InitializeRequest
	request.Params.ClientInfo = protocol.Implementation{Name: "bridle", Version: "1"}
	if twoWay, ok := c.transport.(transport.BidirectionalInterface); ok {
		twoWay.SetRequestHandler(c.asked)
		request.Params.Capabilities.Elicitation = &protocol.ElicitationCapability{}
	}
	hello, err := mcpClient.Initialize(c.life, request)
	if err != nil {
		return err
	}
	c.version, c.capabilities, c.instructions = hello.ProtocolVersion, hello.Capabilities, value.Valid(hello.Instructions)
	if c.stateless = protocol.IsModernProtocol(c.version); !c.stateless {
		return nil
	}
	meta, err := stdjson.Marshal(map[string]any{
		protocol.MetaKeyProtocolVersion: c.version, protocol.MetaKeyClientInfo: request.Params.ClientInfo,
		protocol.MetaKeyClientCapabilities: request.Params.Capabilities,
	})
	if err != nil {
		return err
	}
	c.meta = meta[1 : len(meta)-1]
	if c.capabilities.Tools != nil && c.capabilities.Tools.ListChanged {
		c.server.work.Go(func() { c.listen(mcpClient) })
	}
	return nil
}

// listen asks for notice of changed tools. One that is missed is caught by the regular listing.
func (c *connection) listen(mcpClient *client.Client) {
	for wait := time.Second; ; wait = min(2*wait, source.ListEvery) {
		_ = mcpClient.Listen(c.life, protocol.SubscriptionFilter{ToolsListChanged: true})
		select {
		case <-time.After(wait):
		case <-c.life.Done():
			return
		}
	}
}

func (c *connection) notified(n protocol.JSONRPCNotification) {
	switch fields := n.Params.AdditionalFields; n.Method {
	case protocol.MethodNotificationToolsListChanged:
		c.server.health.SetStale(true)
	case string(protocol.MethodNotificationProgress):
		token, _ := fields["progressToken"].(float64)
		c.mu.Lock()
		defer c.mu.Unlock()
		if e := c.open[int64(token)]; e != nil {
			e.show(progressText(fields))
		}
	}
}

func progressText(fields map[string]any) string {
	if message, _ := fields["message"].(string); message != "" {
		return message
	}
	done, _ := fields["progress"].(float64)
	if total, _ := fields["total"].(float64); total > 0 {
		return fmt.Sprintf("%.0f%%", 100*done/total)
	}
	return fmt.Sprint(done)
}

// An exchange is one call, or one listing, and what the transport saw of it.
type exchange struct {
	httpx.Attempt
	// token names it in notices of progress.
	token int64
	// header goes with each of its requests.
	header http.Header

	// progress and open call are guarded by the connection.
	progress func(string)
	openCall *openCall
}

func (e *exchange) show(text string) {
	if e.progress != nil {
		e.progress(value.Clean(text, 500) + "\n")
	}
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// begin keeps the connection open for e, until finish.
func (c *connection) begin(e *exchange) {
	e.token = c.lastID.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[e.token] = e
}

var errRetired = errors.New("the connection was replaced")

func (c *connection) finish(e *exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.open, e.token); c.retired && len(c.open) == 0 {
		c.end(errRetired)
	}
}

func (c *connection) retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired = true; len(c.open) == 0 {
		c.end(errRetired)
	}
}

func (c *connection) busy() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open) > 0
}

// An rpcError is a server's answer that a request failed.
type rpcError protocol.JSONRPCErrorDetails

func (r *rpcError) Error() string { return r.Message }

// A message is a request. Its params and meta are the members of objects, with no braces around them.
type message struct {
	method       protocol.MCPMethod
	params, meta []byte
	// name is the tool or the resource, which the newest protocol repeats in a header.
	name string
}

// member adds one to the members of an object.
func member(members []byte, name string, content []byte) []byte {
	if len(members) > 0 {
		members = append(members, ',')
	}
	return append(append(value.AppendQuoted(members, name), ':'), content...)
}

func quoted(text string) []byte { return value.AppendQuoted(nil, text) }

func object(members ...[]byte) []byte {
	members = slices.DeleteFunc(members, func(part []byte) bool { return len(part) == 0 })
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// send makes one request, and returns its result as the server wrote it.
func (c *connection) send(ctx context.Context, e *exchange, m message) ([]byte, error) {
	if c.life.Err() != nil {
		return nil, context.Cause(c.life)
	}
	var meta []byte
	if len(m.meta)+len(c.meta) > 0 {
		meta = member(nil, "_meta", object(m.meta, c.meta))
	}
	request := transport.JSONRPCRequest{
		JSONRPC: protocol.JSONRPC_VERSION, ID: protocol.NewRequestId(c.lastID.Add(1)), Method: string(m.method),
		Params: stdjson.RawMessage(object(m.params, meta)), Header: e.header,
	}
	if c.stateless {
		e.header.Set(protocol.HeaderMethod, request.Method)
		if name, ok := protocol.EncodeHeaderValue(m.name); ok && m.name != "" {
			e.header.Set(protocol.HeaderName, name)
		}
	}
	e.Left = e.Left || c.kind == spec.Stdio
	response, err := c.transport.SendRequest(context.WithValue(ctx, exchangeKey{}, e), request)
	switch {
	case err == nil && response.Error != nil:
		return nil, (*rpcError)(response.Error)
	case err == nil && len(response.Result) == 0:
		return nil, errors.New("its reply has neither a result nor an error")
	case err == nil:
		return response.Result, nil
	case c.life.Err() != nil:
		return nil, context.Cause(c.life)
	case ctx.Err() != nil && (c.kind != spec.HTTP || !c.stateless): // there, closing the stream says it
		go c.cancel(request.ID)
	}
	return nil, err
}

// cancelTimeout bounds the telling of a server that its work is no longer wanted.
const cancelTimeout = 5 * time.Second

func (c *connection) cancel(id protocol.RequestId) {
	ctx, cancel := context.WithTimeout(c.life, cancelTimeout)
	defer cancel()
	notice := protocol.JSONRPCNotification{JSONRPC: protocol.JSONRPC_VERSION}
	notice.Method, notice.Params.AdditionalFields = string(protocol.MethodNotificationCancelled), map[string]any{"requestId": id}
	_ = c.transport.SendNotification(ctx, notice) // the protocol promises nothing of it
}
