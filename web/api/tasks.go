// Package api holds the JSON API's operations. Each parses, calls one use case and returns its result.
package api

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/inbox"
	"bridle/internal/task"
	"bridle/internal/view"
	"bridle/web/site"
)

const longestWait = 5 * time.Minute

type submitInput struct {
	Key  string `header:"Idempotency-Key" doc:"The same key from the same requester gives the same task."`
	Body struct {
		Text      string            `json:"text,omitempty" doc:"What is to be done. It is needed unless a playbook is named."`
		Agent     string            `json:"agent,omitempty" doc:"Defaults to main."`
		Playbook  string            `json:"playbook,omitempty" doc:"Runs a playbook, in place of text and agent."`
		Input     jsontext.Value    `json:"input,omitempty" doc:"The playbook's input."`
		DryRun    bool              `json:"dry_run,omitempty" doc:"For a playbook: make its reads, and list its writes without sending them."`
		Metadata  identity.Fields   `json:"metadata,omitempty" doc:"Values that an adapter can fill into a tool's arguments."`
		Files     []task.Attachment `json:"files,omitempty" doc:"Put in the task's workspace."`
		FilesFrom string            `json:"files_from,omitempty" format:"uuid" doc:"The id of a task whose files to start with, as after a handover."`
		Zone      string            `json:"time_zone,omitempty" doc:"The requester's, such as Europe/Berlin, in which the model is told the time. Defaults to UTC."`
	}
}

type waitInput struct {
	site.ByID
	Wait string `query:"wait" example:"30s" doc:"Answer as soon as the status is not running, or after this long (at most 5m)."`
}

type messageInput struct {
	site.ByID
	Body struct {
		Text  string            `json:"text"`
		Files []task.Attachment `json:"files,omitempty" doc:"Put in the task's workspace, in place of any with the same path."`
	}
}

// Tasks mounts the calls of a requester.
func Tasks(s *site.Site, tasks *task.Service, approvals *inbox.Service) {
	site.Operation(s, "POST /tasks", "Submit a task",
		func(ctx context.Context, by identity.Person, in *submitInput) (view.Task, error) {
			b := in.Body
			return tasks.Submit(ctx, by, task.Submission{
				Text: b.Text, Agent: b.Agent, Playbook: b.Playbook, Input: b.Input, DryRun: b.DryRun,
				Metadata: b.Metadata, Files: b.Files, FilesFrom: site.ID(b.FilesFrom), Key: in.Key, Origin: "api", Zone: b.Zone,
			})
		})
	site.Operation(s, "GET /tasks", "List the caller's tasks, newest first", withCursor(tasks.Mine))
	site.Operation(s, "GET /tasks/{id}/calls", "List a task's writes, and the calls that people were asked about, with what became of each",
		func(ctx context.Context, by identity.Person, in *pageOfInput) (view.Page[view.Call], error) {
			log, err := tasks.Open(ctx, by, site.ID(in.ID))
			if err != nil {
				return view.Page[view.Call]{}, err
			}
			return view.CallsOf(log.Task.Accountable(), nil, in.Cursor)
		})
	site.Operation(s, "GET /tasks/{id}", "Get a task",
		func(ctx context.Context, by identity.Person, in *waitInput) (view.Task, error) {
			patience, err := time.ParseDuration(cmp.Or(in.Wait, "0"))
			if err != nil {
				return view.Task{}, fault.Invalid("wait is a length of time, such as 30s.")
			}
			found, err := s.Await(ctx, by, tasks, site.ID(in.ID), min(patience, longestWait))
			if err != nil {
				return found, err
			}
			return found, approvals.AddCards(ctx, by, found.Approvals)
		})
	site.Operation(s, "POST /tasks/{id}/messages", "Follow up on a finished task, or steer one in progress",
		func(ctx context.Context, by identity.Person, in *messageInput) (view.Task, error) {
			return tasks.Message(ctx, by, site.ID(in.ID), in.Body.Text, in.Body.Files)
		})
	site.Operation(s, "POST /tasks/{id}/cancel", "Cancel a task", byID(tasks.Cancel))
	site.Operation(s, "POST /tasks/{id}/retry", "Take up a task that did not complete, without repeating its writes", byID(tasks.Retry))
	site.Operation(s, "GET /agents", "List the agents that the caller may use", onePage(noInput(tasks.Agents)))
}
