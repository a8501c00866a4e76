package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	stdjson "encoding/json"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"bridle/internal/source"
	"bridle/internal/tool"
)

// holdLimit is how long a call is kept open for a person's answer.
const holdLimit = 24 * time.Hour

// An openCall is a call in a protocol before 2026-07-28, where a server asks its question in mid-call.
// The call must then stay open while its task waits, since making it again would send it twice.
type openCall struct {
	connection *connection
	exchange   *exchange
	abort      context.CancelFunc
	questions  chan question
	// done is closed once response is set.
	done     chan struct{}
	response tool.Response

	// waiting is the question that a person has been asked. It is guarded by the connection.
	waiting *question
	// expiry ends the call if no answer comes. It is guarded by heldCalls.
	expiry *time.Timer
}

type question struct {
	form  jsontext.Value
	reply chan jsontext.Value
}

func (c *connection) launch(ctx context.Context, e *exchange, request *tool.Request, talk dialogue) *openCall {
	ctx, abort := context.WithCancel(context.WithoutCancel(ctx))
	open := &openCall{connection: c, exchange: e, abort: abort, questions: make(chan question), done: make(chan struct{})}
	e.openCall = open
	c.begin(e)
	go func() {
		defer abort()
		open.response = c.call(ctx, e, request, talk)
		close(open.done)
	}()
	return open
}

// setFollower says who follows the open call now: a person with a question, or an attempt that shows progress.
func (open *openCall) setFollower(waiting *question, progress func(string)) (was *question) {
	open.connection.mu.Lock()
	defer open.connection.mu.Unlock()
	was, open.waiting, open.exchange.progress = open.waiting, waiting, progress
	return was
}

// asker finds the call that a server's request belongs to. Unless the request came on the call's own
// stream, that is known only when there is just one: a guess could put one person's business to another.
func (c *connection) asker(ctx context.Context) (sole *openCall) {
	if e := exchangeOf(ctx); e != nil {
		return e.openCall
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.open {
		if e.openCall != nil && e.openCall.waiting == nil {
			if sole != nil {
				return nil
			}
			sole = e.openCall
		}
	}
	return sole
}

// asked answers a server's request.
func (c *connection) asked(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	switch protocol.MCPMethod(request.Method) {
	case protocol.MethodPing:
		return transport.NewJSONRPCResultResponse(request.ID, object()), nil
	case protocol.MethodElicitationCreate:
	default:
		return transport.NewJSONRPCErrorResponse(request.ID, protocol.METHOD_NOT_FOUND, "Bridle does not offer "+request.Method, nil), nil
	}
	params, _ := stdjson.Marshal(request.Params) // it was decoded from JSON
	form, err := formOf(params)
	if err != nil {
		return transport.NewJSONRPCErrorResponse(request.ID, protocol.INVALID_PARAMS, err.Error(), nil), nil
	}
	open := c.asker(ctx)
	if open == nil {
		return transport.NewJSONRPCErrorResponse(request.ID, protocol.INVALID_REQUEST, "Bridle cannot tell which call this question belongs to", nil), nil
	}
	q := question{form, make(chan jsontext.Value, 1)}
	for questions := open.questions; ; questions = nil {
		select {
		case questions <- q:
		case reply := <-q.reply:
			return transport.NewJSONRPCResultResponse(request.ID, []byte(reply)), nil
		case <-open.done:
			return transport.NewJSONRPCErrorResponse(request.ID, protocol.REQUEST_INTERRUPTED, "the call has ended", nil), nil
		}
	}
}

// heldCalls are the calls that wait for a person, on this node.
type heldCalls struct {
	mu    sync.Mutex
	calls map[string]*openCall
}

func (h *heldCalls) hold(open *openCall) (id string) {
	id = rand.Text()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls[id] = open
	open.expiry = time.AfterFunc(holdLimit, func() { h.release(id) })
	return id
}

// release ends a call that is still held, which tells its server to stop.
func (h *heldCalls) release(id string) {
	if open := h.take(id); open != nil {
		open.abort()
	}
}

func (h *heldCalls) take(id string) *openCall {
	h.mu.Lock()
	defer h.mu.Unlock()
	held, ok := h.calls[id]
	if ok {
		held.expiry.Stop()
		delete(h.calls, id)
	}
	return held
}

// follow waits for an open call's result, or for a question whose answer is not among those known.
func (h *heldCalls) follow(ctx context.Context, open *openCall, talk dialogue, known []turn) tool.Response {
	for ; ; known = known[1:] {
		select {
		case <-open.done:
			return open.response
		case <-ctx.Done():
			open.abort()
			<-open.done
			return open.response
		case q := <-open.questions:
			if len(known) > 0 && bytes.Equal(known[0].Form, q.form) {
				q.reply <- known[0].Reply
				continue
			}
			open.setFollower(&q, nil)
			next := dialogue{Held: h.hold(open), Open: []turn{{Form: q.form}}, Answered: talk.Answered}
			response := next.ask(open.connection.server.settings.Name, "")
			response.Release = func() { h.release(next.Held) }
			return response
		}
	}
}

// resume gives a held call its answer. If the call is no longer open, it is made again only where that is safe.
func (h *heldCalls) resume(ctx context.Context, request *tool.Request, talk dialogue) (response tool.Response, settled bool) {
	repeatable := request.Key == "" || request.Tool.Idempotent
	open := h.take(talk.Held)
	if open == nil {
		return source.Failure(tool.Unknown, false, "NO_REPLY: the server %s asked its question in mid-call, and that call was no longer open when the answer came.", request.Tool.Server), !repeatable
	}
	select {
	case <-open.done: // the server gave up waiting
		return open.response, !repeatable
	default:
	}
	open.setFollower(nil, request.Progress).reply <- talk.Answered[len(talk.Answered)-1].Reply
	return h.follow(ctx, open, talk, nil), true
}
