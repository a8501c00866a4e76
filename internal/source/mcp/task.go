package mcp

import (
	"context"
	"errors"
	"net/http"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/source"
	"bridle/internal/tool"
)

// asTask reports whether a call must be made as one of MCP's long-running tasks.
func (c *connection) asTask(request *tool.Request) bool {
	return request.Tool.Source.Execution.TaskSupport == "required" && c.capabilities.Tasks != nil
}

// awaitTask follows a task that the server has taken on. From here no failure proves that nothing was done.
func (c *connection) awaitTask(ctx context.Context, e *exchange, task gjson.Result) tool.Response {
	const soonest, latest = 100 * time.Millisecond, 5 * time.Second
	id := task.Get("taskId").Str
	about := func(method protocol.MCPMethod) message {
		return message{method: method, name: id, params: member(nil, "taskId", quoted(id))}
	}
	e.Write = false // asking after it changes nothing
	e.header.Del(source.KeyHeader)
	for shown := ""; task.Get("status").Str == string(protocol.TaskStatusWorking) && ctx.Err() == nil && c.life.Err() == nil; {
		if status := task.Get("statusMessage").Str; status != shown {
			c.mu.Lock()
			e.show(status)
			c.mu.Unlock()
			shown = status
		}
		select {
		case <-time.After(min(max(time.Duration(task.Get("pollInterval").Int())*time.Millisecond, soonest), latest)):
		case <-ctx.Done():
		}
		// The task outlasts a poll that gets no answer.
		state, err := c.send(ctx, e, about(protocol.MethodTasksGet))
		if _, refused := errors.AsType[*rpcError](err); err == nil || refused || e.Status == http.StatusNotFound {
			task = gjson.ParseBytes(state)
		}
	}
	result, err := c.send(ctx, e, about(protocol.MethodTasksResult))
	if err == nil {
		return normalize(result)
	}
	if ctx.Err() != nil {
		go func() {
			ctx, cancel := context.WithTimeout(c.life, cancelTimeout)
			defer cancel()
			_, _ = c.send(ctx, &exchange{header: e.header}, about(protocol.MethodTasksCancel)) // it may have ended by itself
		}()
	}
	return source.Failure(tool.Unknown, false, "NO_REPLY: the server %s began the work, and gave no result: %s", c.server.settings.Name, cause(err))
}
