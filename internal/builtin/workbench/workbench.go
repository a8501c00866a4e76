// Package workbench holds the built-in tools that work on a task's workspace, and web_fetch.
package workbench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"

	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/sandbox"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/workspace"
)

// A Bench is the source of these tools.
type Bench struct {
	Store workspace.Store
	// Sandbox is nil when there is none, and NoSandbox then says how to get one.
	Sandbox   *sandbox.Sandbox
	NoSandbox string
	Config    *config.Store
	Journal   *journal.Journal
	Hub       *live.Hub
	Log       *slog.Logger
	// Unpacked is this node's folder for skills' files.
	Unpacked string

	jobs jobs
	// once keeps calls that run side by side from cloning or unpacking the same thing.
	once singleflight.Group
}

// A Builtin is a tool's contract with its source.
type Builtin struct {
	tool.Tool
	Run tool.Source
}

// Builtins lists the tools. Only their calls need the Config.
func (b *Bench) Builtins() []Builtin {
	return append(slices.Concat(b.fileTools(), b.shellTools()), b.pushTool(), b.fetchTool())
}

// longestTime bounds a call. Any of them may first have to clone a repository.
const longestTime = 10 * time.Minute

// A call is a request with the workspace and the agent that it is for.
type call struct {
	tool.Request
	space  workspace.Workspace
	config *spec.Config
	agent  *spec.Role
}

type source func(context.Context, tool.Request) tool.Response

func (s source) Call(ctx context.Context, request tool.Request) tool.Response { return s(ctx, request) }

// An argument is one member of a tool's input schema.
type argument struct {
	name, schema string
	required     bool
}

func required(name, kind, description string) argument {
	return argument{name, fmt.Sprintf(`{"type":%q,"description":%q}`, kind, description), true}
}

func optional(name, kind, description string) argument {
	a := required(name, kind, description)
	a.required = false
	return a
}

func contract(name string, effect tool.Effect, description string, arguments ...argument) tool.Tool {
	var properties, needed []string
	for _, a := range arguments {
		properties = append(properties, fmt.Sprintf("%q:%s", a.name, a.schema))
		if a.required {
			needed = append(needed, fmt.Sprintf("%q", a.name))
		}
	}
	schema := fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`, strings.Join(properties, ","), strings.Join(needed, ","))
	return tool.Tool{
		Name: name, Description: description, Server: tool.Builtin, Effect: effect, Timeout: longestTime,
		Source: tool.Definition{Name: name, Description: description, InputSchema: schema},
	}
}

// define joins a contract to a function of its arguments. A refusal from it is a failure for the model to read.
func define[Args any](b *Bench, t tool.Tool, run func(context.Context, call, Args) (tool.Response, error)) Builtin {
	return Builtin{t, source(func(ctx context.Context, request tool.Request) (response tool.Response) {
		var args Args
		if err := json.Unmarshal(request.Arguments, &args); err != nil {
			return tool.Response{Status: tool.Failed, Boundary: fault.Model, Text: "INVALID_ARGUMENTS: " + err.Error()}
		}
		c, err := b.prepare(ctx, request)
		if err == nil {
			response, err = run(ctx, c, args)
		}
		if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
			return tool.Response{Status: tool.Failed, Boundary: fault.Runtime, Text: refusal.Message}
		} else if err != nil {
			b.Log.Error("a built-in tool failed", "tool", t.Name, "task", request.Task, "boundary", fault.Runtime, "error", err)
			return tool.Response{Status: tool.Failed, Boundary: fault.Runtime, Text: "INTERNAL_ERROR: the workspace could not be used. The server's log has the cause."}
		}
		return response
	})}
}

func (b *Bench) prepare(ctx context.Context, request tool.Request) (c call, err error) {
	c = call{Request: request, space: b.Store.Of(request.Task)}
	if c.config, err = b.Config.Revision(ctx, request.Revision); err != nil {
		return c, err
	}
	c.agent = c.config.Role(request.Agent)
	return c, b.clone(ctx, c)
}

func done(format string, args ...any) (tool.Response, error) {
	return tool.Response{Status: tool.OK, Text: fmt.Sprintf(format, args...)}, nil
}
