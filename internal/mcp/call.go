package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/secret"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// What a tool receives with each call.
const (
	identityMeta   = "bridle/identity"
	keyMeta        = "bridle/idempotency-key"
	identityHeader = "Bridle-Identity"
	keyHeader      = "Idempotency-Key"
)

// Call makes one attempt at a call. settings has its secrets revealed.
func (p *Pool) Call(ctx context.Context, settings spec.Server, request tool.Request) tool.Response {
	person := ""
	if settings.OAuth.Grant == spec.PerPerson && usesOAuth(settings) {
		person = request.Requester.Key()
	}
	s := p.use(settings, person)
	defer s.users.Done()
	talk, again := resume(settings.Name, request.Input)
	if again != nil {
		return *again
	}
	if talk.Held != "" {
		if response, settled := p.held.resume(ctx, request, talk); settled {
			return response
		}
	}
	c, err := s.connect(ctx)
	if errors.Is(err, ErrSignIn) {
		return s.askToSignIn(request)
	} else if err != nil {
		s.health.failed(err)
		return failure(tool.Unsent, true, "UNAVAILABLE: the server %s cannot be reached, so nothing was sent: %s", settings.Name, cause(err))
	}
	e := &exchange{write: request.Key != "", progress: request.Progress, header: http.Header{identityHeader: {request.Identity}}}
	if c.stateless || c.kind == spec.SSE { // the server cannot ask anything in mid-call
		c.begin(e)
		return c.call(ctx, e, request, talk)
	}
	return p.held.follow(ctx, c.launch(ctx, e, request, talk), talk, talk.Answered)
}

// maxRounds bounds how often a server can say, with no question, that it has not finished.
const maxRounds = 10

func (c *connection) call(ctx context.Context, e *exchange, request tool.Request, talk dialogue) (response tool.Response) {
	defer c.finish(e)
	defer func() { e.scrub(&response) }()
	m := c.prepare(e, request)
	for range maxRounds {
		began, round := time.Now(), m
		if c.stateless {
			round.params = talk.continuing(m.params)
		}
		result, err := c.send(ctx, e, round)
		if err != nil {
			return c.verdict(ctx, e, request, err)
		}
		c.server.health.answered(began)
		switch {
		case c.stateless && gjson.GetBytes(result, "resultType").Str == string(protocol.ResultTypeInputRequired):
			if talk, err = inputRequired(result); err != nil {
				return failure(tool.Failed, false, "TOOL_ERROR: %v.", err)
			} else if len(talk.Open) > 0 {
				return talk.ask(request.Tool.Server, "")
			}
			e.left = false
		case request.Tool.Source.Name == spec.ListResources:
			return resourcePage(result)
		case c.asTask(request) && gjson.GetBytes(result, "task.taskId").Exists():
			return c.awaitTask(ctx, e, gjson.GetBytes(result, "task"))
		default:
			return normalize(result)
		}
	}
	return failure(tool.Unknown, false, "NO_REPLY: the server %s put the call off %d times.", request.Tool.Server, maxRounds)
}

// prepare returns the call's message, and gives e its headers.
func (c *connection) prepare(e *exchange, request tool.Request) message {
	m := messageFor(request)
	m.meta = member(make([]byte, 0, len(request.Identity)+256), identityMeta, quoted(request.Identity))
	m.meta = member(m.meta, "progressToken", strconv.AppendInt(nil, e.token, 10))
	if request.Traceparent != "" {
		m.meta = member(m.meta, "traceparent", quoted(request.Traceparent))
	}
	if request.Key != "" {
		m.meta, e.header[keyHeader] = member(m.meta, keyMeta, quoted(request.Key)), []string{request.Key}
	}
	if c.asTask(request) {
		m.params = member(m.params, "task", object())
	}
	if schema := request.Tool.Source.InputSchema; c.stateless && bytes.Contains(schema, []byte(`"x-mcp-header"`)) {
		for name, content := range protocol.GenerateParamHeaders(&protocol.Tool{RawInputSchema: []byte(schema)}, object(m.params)) {
			e.header.Set(name, content)
		}
	}
	return m
}

// verdict says what an error means for the call: only an answer that rejects the request itself
// proves that the tool did not run.
func (c *connection) verdict(ctx context.Context, e *exchange, request tool.Request, err error) tool.Response {
	s, name := c.server, request.Tool.Server
	if errors.Is(err, ErrSignIn) && (!e.left || e.status == http.StatusUnauthorized || e.status == http.StatusForbidden) {
		return s.askToSignIn(request)
	}
	refusal, answered := errors.AsType[*rpcError](err)
	lost := c.sessionLost(e, refusal, err)
	if lost {
		s.retire(c)
	}
	if answered || ctx.Err() != nil {
		s.health.doubt(true) // the tool may be gone, or the server hung
	} else if c.life.Err() == nil {
		s.health.failed(err)
	}
	switch {
	case !e.left, lost, e.status == http.StatusTooManyRequests, e.status == http.StatusUnauthorized && s.tokens != nil:
		response := failure(tool.Unsent, true, "UNAVAILABLE: the server %s did not take the call, so nothing was done: %s", name, cause(err))
		response.RetryAfter = e.retryAfter
		return response
	case answered && e.status < http.StatusInternalServerError && (slices.Contains(rejections, refusal.Code) || !e.write && refusal.Code != protocol.INTERNAL_ERROR):
		return failure(tool.Failed, false, "TOOL_ERROR: %s", refusal.Message)
	case e.status >= http.StatusMultipleChoices && e.status < http.StatusInternalServerError && !slices.Contains(undecided, e.status):
		return failure(tool.Failed, false, "TOOL_ERROR: the server %s refused the call: %s", name, cause(err))
	case answered:
		return failure(tool.Unknown, false, "SERVER_ERROR: the server %s failed while handling the call: %s", name, refusal.Message)
	}
	return failure(tool.Unknown, true, "NO_REPLY: no result came from the server %s: %s", name, cause(err))
}

// rejections holds the codes that refuse the request itself. Any other can come from a gateway that lost a running call.
var rejections = []int{
	protocol.PARSE_ERROR, protocol.INVALID_REQUEST, protocol.METHOD_NOT_FOUND, protocol.INVALID_PARAMS, protocol.RESOURCE_NOT_FOUND,
	protocol.HEADER_MISMATCH, protocol.MISSING_REQUIRED_CLIENT_CAPABILITY, protocol.UNSUPPORTED_PROTOCOL_VERSION, protocol.URL_ELICITATION_REQUIRED,
}

// undecided holds the statuses below 500 that do not say that nothing was done.
var undecided = []int{http.StatusSeeOther, http.StatusRequestTimeout}

// sessionLost reports whether the server has forgotten the session, as after a restart, and so ran nothing.
// A stream that cannot be resumed is another matter: its call had been taken.
func (c *connection) sessionLost(e *exchange, refusal *rpcError, err error) bool {
	return e.status == http.StatusNotFound || !e.left && errors.Is(err, transport.ErrSessionTerminated) ||
		e.status == http.StatusBadRequest && c.transport.GetSessionId() != "" && (refusal == nil || refusal.Code != protocol.INVALID_PARAMS)
}

// scrub takes out the access token, which the configuration's scrubber does not know.
func (e *exchange) scrub(response *tool.Response) {
	if e.bearer == "" {
		return
	}
	var scrubber secret.Scrubber
	scrubber.Add("token", e.bearer)
	response.Text, response.Raw = scrubber.Scrub(response.Text), scrubber.Scrub(response.Raw)
}

func failure(status tool.Status, retryable bool, format string, args ...any) tool.Response {
	return tool.Response{Status: status, Retryable: retryable, Boundary: fault.Server, Text: fmt.Sprintf(format, args...)}
}
