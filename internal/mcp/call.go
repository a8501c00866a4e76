package mcp

import (
	"context"
	stdjson "encoding/json"
	"fmt"
	"net/http"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"bridle/internal/fault"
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
	s := p.use(settings)
	defer s.users.Done()
	began := time.Now()
	c, err := s.connect(ctx)
	if err != nil {
		s.note(began, err)
		return failure(tool.Unsent, true, "UNAVAILABLE: the server %s cannot be reached, so nothing was sent: %s", settings.Name, cause(err))
	}

	meta := map[string]any{identityMeta: request.Identity}
	call := protocol.CallToolRequest{Header: http.Header{identityHeader: {request.Identity}}}
	if request.Key != "" {
		meta[keyMeta], call.Header[keyHeader] = request.Key, []string{request.Key}
	}
	call.Params = protocol.CallToolParams{Name: request.Tool.Source.Name, Arguments: stdjson.RawMessage(request.Arguments), Meta: &protocol.Meta{AdditionalFields: meta}}
	e := exchange{write: request.Key != ""}
	if _, err = c.client.CallTool(e.into(ctx), call); err == nil {
		s.note(began, nil)
		return normalize(e.result)
	}
	if e.sessionLost(c, err) {
		s.drop(c)
		e.unsent = true
	}
	if e.failure == nil {
		s.note(began, err)
	}
	return e.verdict(err, settings.Name)
}

// verdict says what an error means for the call: only an answer that rejects the request itself
// proves that the tool did not run.
func (e *exchange) verdict(err error, server string) tool.Response {
	switch {
	case e.unsent, e.status == http.StatusTooManyRequests:
		return failure(tool.Unsent, true, "UNAVAILABLE: the server %s did not take the call, so nothing was done: %s", server, cause(err))
	case e.failure != nil && e.failure.Code != protocol.INTERNAL_ERROR && e.status < http.StatusInternalServerError:
		return failure(tool.Failed, false, "TOOL_ERROR: %s", e.failure.Message)
	case e.status >= http.StatusMultipleChoices && e.status < http.StatusInternalServerError && e.status != http.StatusRequestTimeout:
		return failure(tool.Failed, false, "TOOL_ERROR: the server %s refused the call: %s", server, cause(err))
	case e.failure != nil:
		return failure(tool.Unknown, false, "SERVER_ERROR: the server %s failed while handling the call: %s", server, e.failure.Message)
	}
	return failure(tool.Unknown, true, "NO_REPLY: no result came from the server %s: %s", server, cause(err))
}

func failure(status tool.Status, retryable bool, format string, args ...any) tool.Response {
	return tool.Response{Status: status, Retryable: retryable, Boundary: fault.Server, Text: fmt.Sprintf(format, args...)}
}
