// Package gate is the only way to a real tool. It takes nothing but a committed intent.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"bridle/db"
	"bridle/internal/auth"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/run"
	"bridle/internal/source"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Gate invokes tools.
type Gate struct {
	Config  *config.Store
	Keys    *auth.Keys
	Hub     *live.Hub
	Queries *db.Queries
	Sources source.Caller
	// Fixtures gives what stands in for every source in a trial.
	Fixtures func(*run.Trial) source.Caller

	tokens tokens
}

// Invoke makes the one attempt that the intent records, and returns the result as the model will read it.
func (g *Gate) Invoke(ctx context.Context, intent journal.Intent) tool.Response {
	request, event := intent.Request(), intent.Event()
	if ctx.Err() != nil || !time.Now().Before(event.Deadline) {
		return Unsent("its time ran out before it could be sent")
	}
	var err error
	if request.Identity, err = g.tokens.sign(g.Keys, claims(request, event.Deadline)); err != nil {
		return Unsent("the requester's identity could not be signed")
	}
	now := g.Config.Known()
	request.Progress = func(text string) {
		g.Hub.Stream(request.Task, live.StreamKey{Run: request.Run, Call: request.Call}, now.Scrubber.Scrub(text))
	}

	calling, cancel := context.WithDeadline(ctx, event.Deadline)
	defer cancel()
	response := g.call(calling, now, intent.Trial(), request)
	if response.Status == tool.Unknown && calling.Err() != nil && response.Boundary != fault.Process { // a command says itself how far it got
		response.Text, response.Retryable = "CANCELLED: the call was ended before its result came.", false
		if errors.Is(calling.Err(), context.DeadlineExceeded) {
			response.Text = fmt.Sprintf("TIMEOUT: %s gave no result within %s.", request.Tool.Name, spec.Duration(request.Tool.Timeout))
		}
	}
	response = now.Scrubber.Response(response)
	if intent.Trial() == nil { // a fixture gives only the part of a result that its scenario needs
		response, _ = request.Tool.CheckResult(response, event.Effect)
	}
	response = request.Tool.Present(context.WithoutCancel(ctx), response, event.Effect)
	response.Images = fitImages(ctx, request.Tool, response)
	if valid := value.Valid(response.Text); valid != response.Text {
		response.Text, response.Raw = valid, cmp.Or(response.Raw, response.Text)
	}
	return response
}

func (g *Gate) call(ctx context.Context, now *config.Live, trial *run.Trial, request *tool.Request) tool.Response {
	if trial != nil {
		return g.Fixtures(trial).Call(ctx, spec.Server{}, request)
	}
	server, refusal := g.admit(ctx, now, request.Tool)
	if refusal != nil {
		return *refusal
	}
	return g.Sources.Call(ctx, server, request)
}

// admit gives the credentials and applies the rate limit that are in force, whichever revision the run pinned.
func (g *Gate) admit(ctx context.Context, now *config.Live, pinned *tool.Tool) (_ spec.Server, refusal *tool.Response) {
	live := now.Tool(pinned.Name)
	server, ok := now.Revealed.Server(pinned.Server)
	if live == nil || live.SourceName() != pinned.SourceName() {
		return server, new(Unsent("the tool has been withdrawn"))
	} else if !ok {
		return server, new(Unsent("its server has been removed"))
	}
	shape, _ := spec.Find(now.Revealed.Tools, live.Shape)
	return shape.Over(server), g.pace(ctx, live.Name, shape.RateLimit, live.Timeout)
}

// Unsent is the response to a call that Bridle itself could not let out.
func Unsent(why string) tool.Response {
	return tool.Response{Status: tool.Unsent, Boundary: fault.Runtime, Retryable: true, Text: "UNAVAILABLE: the call was not sent, because " + why + "."}
}
