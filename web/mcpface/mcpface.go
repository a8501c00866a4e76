// Package mcpface is Bridle's own MCP endpoint, through which another agent submits and follows
// tasks. It is given no way to decide an approval: that is for people.
package mcpface

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/task"
	"bridle/internal/view"
	"bridle/web/site"
)

const (
	instructions = "Bridle's agents plan, people approve, and only then does anything happen. Submit a task, then call get_task " +
		"until its status is finished. While it is waiting, a person must decide at its url; you cannot."
	// longestWait is under the minute after which common clients give a call up.
	longestWait = 50
)

type submitInput struct {
	Text     string          `json:"text"`
	Agent    string          `json:"agent"`
	Playbook string          `json:"playbook"`
	Input    jsontext.Value  `json:"input"`
	Metadata identity.Fields `json:"metadata"`
	Key      string          `json:"idempotency_key"`
}

type taskInput struct {
	ID   string  `json:"id"`
	Text string  `json:"text"`
	Wait float64 `json:"wait_seconds"`
}

type agentList struct {
	Agents    []task.Agent    `json:"agents"`
	Playbooks []task.Playbook `json:"playbooks,omitempty"`
}

// A linkedTask has the address of the page on which a person can act.
type linkedTask struct {
	view.Task
	URL string `json:"url"`
}

type endpoint struct {
	*site.Site
	mcp *server.MCPServer
}

// Mount serves the endpoint at /mcp. It keeps no session, so any node can take any request.
func Mount(s *site.Site, tasks *task.Service, siteURL string) {
	e := endpoint{s, server.NewMCPServer("bridle", "1", server.WithInstructions(instructions), server.WithToolCapabilities(false))}
	linked := func(view view.Task, err error) (linkedTask, error) {
		for i := range view.Approvals {
			view.Approvals[i].Digest = "" // it is of use only for deciding
		}
		return linkedTask{view, siteURL + "/tasks/" + view.ID.String()}, err
	}
	id, reads := mcp.WithString("id", mcp.Required(), mcp.Description("The task's id.")), mcp.WithReadOnlyHintAnnotation(true)

	add(e, mcp.NewTool("list_agents", reads, mcp.WithDescription("List the agents that can be given a task, and the playbooks that can be run.")),
		func(ctx context.Context, by identity.Person, _ struct{}) (agentList, error) {
			agents, err := tasks.Agents(ctx, by)
			playbooks, listErr := tasks.Playbooks(ctx, by)
			return agentList{agents, playbooks}, cmp.Or(err, listErr)
		})
	add(e, mcp.NewTool("submit_task", mcp.WithDescription("Give an agent a task. It returns at once; follow it with get_task."),
		mcp.WithString("text", mcp.Description("What is to be done.")),
		mcp.WithString("agent", mcp.Description("Defaults to main, which hands work to the others.")),
		mcp.WithString("playbook", mcp.Description("Runs a playbook, in place of text and agent.")),
		mcp.WithObject("input", mcp.Description("The playbook's input.")),
		mcp.WithObject("metadata", mcp.Description("Values that an adapter can fill into a tool's arguments.")),
		mcp.WithString("idempotency_key", mcp.Description("The same key gives the same task, so a call can be repeated safely."))),
		func(ctx context.Context, by identity.Person, in submitInput) (linkedTask, error) {
			return linked(tasks.Submit(ctx, by, task.Submission{Text: in.Text, Agent: in.Agent, Playbook: in.Playbook, Input: in.Input, Metadata: in.Metadata, Key: in.Key, Origin: "mcp"}))
		})
	add(e, mcp.NewTool("get_task", reads, mcp.WithDescription("Get a task's status, what it waits for, and its conclusion."), id,
		mcp.WithNumber("wait_seconds", mcp.Min(0), mcp.Max(longestWait), mcp.Description("Wait up to this long for it to stop running."))),
		func(ctx context.Context, by identity.Person, in taskInput) (linkedTask, error) {
			return linked(s.Await(ctx, by, tasks, site.ID(in.ID), time.Duration(min(in.Wait, longestWait)*float64(time.Second))))
		})
	add(e, mcp.NewTool("send_message", mcp.WithDescription("Follow up on a finished task, or steer one in progress. It approves nothing."), id,
		mcp.WithString("text", mcp.Required())),
		func(ctx context.Context, by identity.Person, in taskInput) (linkedTask, error) {
			return linked(tasks.Message(ctx, by, site.ID(in.ID), in.Text, nil))
		})
	add(e, mcp.NewTool("cancel_task", mcp.WithDescription("Cancel a task."), id),
		func(ctx context.Context, by identity.Person, in taskInput) (linkedTask, error) {
			return linked(tasks.Cancel(ctx, by, site.ID(in.ID)))
		})

	// The library's check of the Host header protects servers that need no token, and refuses a local proxy.
	transport := server.NewStreamableHTTPServer(e.mcp, server.WithStateLess(true), server.WithDisableStreaming(true),
		server.WithMaxRequestBodyBytes(site.MaxBody), server.WithDisableLocalhostProtection(true))
	s.Echo.Any("/mcp", func(c echo.Context) error {
		request := c.Request()
		request.Header.Del("Cookie")
		by, err := s.Authenticate(request)
		if _, refused := errors.AsType[*fault.Refusal](err); refused && request.Header.Get("Authorization") == "" {
			c.Response().Header().Set("WWW-Authenticate", "Bearer") // a client cannot use the sign-in page
			return c.String(http.StatusUnauthorized, "Send an API token as Authorization: Bearer TOKEN.")
		} else if err != nil {
			return err
		}
		transport.ServeHTTP(c.Response(), site.WithCaller(request, by))
		return nil
	})
}

// add makes a tool of a use case. A refusal is a result for the calling model to read.
func add[In, Out any](e endpoint, tool mcp.Tool, use func(context.Context, identity.Person, In) (Out, error)) {
	e.mcp.AddTool(tool, func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var in In
		if err := call.BindArguments(&in); err != nil {
			return mcp.NewToolResultErrorFromErr("The arguments cannot be read", err), nil
		}
		by, _ := site.PersonIn(ctx) // the route has put one there
		out, err := use(ctx, by, in)
		if status, message, refused := site.Refused(err); refused {
			if status == http.StatusForbidden {
				e.AuditRefusal(ctx, by, "MCP "+tool.Name)
			}
			return mcp.NewToolResultError(message), nil
		} else if err != nil {
			e.Log.Error("a request failed", "route", "mcp "+tool.Name, "error", err)
			return mcp.NewToolResultError("Bridle could not do that. Its log has the cause."), nil
		}
		encoded, err := json.Marshal(out, jsontext.AllowInvalidUTF8(true))
		return mcp.NewToolResultStructured(jsontext.Value(encoded), string(encoded)), err
	})
}
