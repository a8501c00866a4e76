package builtin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"

	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/quota"
	"bridle/internal/sandbox"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/workspace"
)

// Workspaces performs the tools that work on a task's workspace, and web_fetch.
type Workspaces struct {
	Store workspace.Store
	// Sandbox is nil when there is none.
	Sandbox *sandbox.Sandbox
	Config  *config.Store
	Journal *journal.Journal
	Hub     *live.Hub
	Log     *slog.Logger
	// Unpacked is this node's folder for skills' files.
	Unpacked string

	jobs jobs
	// once keeps calls that run side by side from cloning or unpacking the same thing.
	once singleflight.Group
}

// A definition is a tool's contract with what performs it.
type definition struct {
	tool.Tool
	perform func(*Workspaces, context.Context, *tool.Request) tool.Response
}

var definitions = sync.OnceValue(func() []definition {
	return append(slices.Concat(fileTools(), shellTools()), pushTool(), fetchTool())
})

// Tools declares what Workspaces performs. noSandbox, unless it is empty, says why commands cannot run.
func Tools(noSandbox string) (tools []tool.Tool) {
	for _, d := range definitions() {
		if strings.Contains(d.Name, "shell") {
			d.Problem = noSandbox
		}
		tools = append(tools, d.Tool)
	}
	return tools
}

// Call implements source.Caller for all of Tools.
func (b *Workspaces) Call(ctx context.Context, _ spec.Server, request *tool.Request) tool.Response {
	all := definitions()
	return all[slices.IndexFunc(all, func(d definition) bool { return d.Name == request.Tool.Source.Name })].perform(b, ctx, request)
}

// longestTime bounds a call. Any of them may first have to clone a repository.
const longestTime = 10 * time.Minute

// A call is a request with the workspace and the agent that it is for.
type call struct {
	*tool.Request
	space  workspace.Workspace
	config *spec.Config
	agent  *spec.CompiledAgent
}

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
func define[Args any](t tool.Tool, run func(*Workspaces, context.Context, call, Args) (tool.Response, error)) definition {
	return definition{t, func(b *Workspaces, ctx context.Context, request *tool.Request) (response tool.Response) {
		var args Args
		if err := json.Unmarshal(request.Arguments, &args); err != nil {
			return tool.Response{Status: tool.Failed, Boundary: fault.Model, Text: "INVALID_ARGUMENTS: " + err.Error()}
		}
		c, err := b.prepare(ctx, request)
		if err == nil {
			response, err = run(b, ctx, c, args)
		}
		if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
			return tool.Response{Status: tool.Failed, Boundary: fault.Runtime, Text: refusal.Message}
		} else if err != nil {
			b.Log.Error("a built-in tool failed", "tool", t.Name, "task", request.Task, "boundary", fault.Runtime, "error", err)
			return tool.Response{Status: tool.Failed, Boundary: fault.Runtime, Text: "INTERNAL_ERROR: the workspace could not be used. The server's log has the cause."}
		}
		return response
	}}
}

func (b *Workspaces) prepare(ctx context.Context, request *tool.Request) (c call, err error) {
	c = call{Request: request, space: b.Store.Of(request.Task)}
	if c.config, err = b.Config.Revision(ctx, request.Revision); err != nil {
		return c, err
	}
	c.agent = c.config.Agent(request.Agent)
	return c, b.clone(ctx, c)
}

func done(format string, args ...any) (tool.Response, error) {
	return tool.Response{Status: tool.OK, Text: fmt.Sprintf(format, args...)}, nil
}

// cover waits until the node has room for so many bytes of this call's.
func cover(ctx context.Context, bytes int) error { return quota.ClaimIn(ctx).Cover(ctx, int64(bytes)) }
