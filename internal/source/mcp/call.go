package mcp

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/httpx"
	"bridle/internal/source"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// What a tool receives with each call.
const (
	identityMeta = "bridle/identity"
	keyMeta      = "bridle/idempotency-key"
)

// Call makes one attempt at a call. settings has its secrets revealed.
func (p *Pool) Call(ctx context.Context, settings spec.Server, request *tool.Request) tool.Response {
	entry := p.Use(settings, oauth.Person(settings, request))
	defer entry.Done()
	s := entry.Connection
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
	if errors.Is(err, oauth.ErrSignIn) {
		return s.tokens.AskToSignIn(request)
	} else if err != nil {
		s.health.Failed(cause(err))
		return source.Failure(tool.Unsent, true, "UNAVAILABLE: the server %s cannot be reached, so nothing was sent: %s", settings.Name, cause(err))
	}
	e := &exchange{Attempt: httpx.Attempt{Write: request.Key != ""}, progress: request.Progress, header: http.Header{source.IdentityHeader: {request.Identity}}}
	if c.stateless || c.kind == spec.SSE { // the server cannot ask anything in mid-call
		c.begin(e)
		return c.call(ctx, e, request, talk)
	}
	return p.held.follow(ctx, c.launch(ctx, e, request, talk), talk, talk.Answered)
}

// maxRounds bounds how often a server can say, with no question, that it has not finished.
const maxRounds = 10

func (c *connection) call(ctx context.Context, e *exchange, request *tool.Request, talk dialogue) (response tool.Response) {
	defer c.finish(e)
	defer func() { response = oauth.Scrub(&e.Attempt, response) }()
	m := c.prepare(e, request)
	begun := request.Input != nil && request.Input.Begun
	for range maxRounds {
		began, round := time.Now(), m
		if c.stateless {
			round.params = talk.continuing(m.params)
		}
		result, err := c.send(ctx, e, round)
		if err != nil {
			response = c.verdict(ctx, e, request, err)
			if begun && e.Write && response.Status != tool.NeedsInput { // turning this round away does not undo the last
				response.Status = tool.Unknown
			}
			return response
		}
		c.server.health.Answered(began)
		switch {
		case c.stateless && gjson.GetBytes(result, "resultType").Str == string(protocol.ResultTypeInputRequired):
			if talk, err = inputRequired(result); err != nil && e.Write {
				return source.Failure(tool.Unknown, false, "UNFINISHED: %v.", err)
			} else if err != nil {
				return source.Failure(tool.Failed, false, "TOOL_ERROR: %v.", err)
			} else if len(talk.Open) > 0 {
				return talk.ask(request.Tool.Server, "")
			}
			begun = true
		case request.Tool.Source.Name == spec.ListResources:
			return resourcePage(result)
		case c.asTask(request) && gjson.GetBytes(result, "task.taskId").Exists():
			return c.awaitTask(ctx, e, gjson.GetBytes(result, "task"))
		default:
			return normalize(result)
		}
	}
	return source.Failure(tool.Unknown, false, "NO_REPLY: the server %s put the call off %d times.", request.Tool.Server, maxRounds)
}

// prepare returns the call's message, and gives e its headers.
func (c *connection) prepare(e *exchange, request *tool.Request) message {
	m := messageFor(request)
	m.meta = member(make([]byte, 0, len(request.Identity)+256), identityMeta, quoted(request.Identity))
	m.meta = member(m.meta, "progressToken", strconv.AppendInt(nil, e.token, 10))
	if request.Traceparent != "" {
		m.meta = member(m.meta, "traceparent", quoted(request.Traceparent))
	}
	if request.Key != "" {
		m.meta, e.header[source.KeyHeader] = member(m.meta, keyMeta, quoted(request.Key)), []string{request.Key}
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
