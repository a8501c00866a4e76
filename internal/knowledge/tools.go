package knowledge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/db"
	"bridle/internal/citation"
	"bridle/internal/fault"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

const (
	rememberTool       = "remember"
	rememberSharedTool = "remember_shared"
	forgetTool         = "forget"

	subjectSchema = `"subject":{"type":"string","minLength":1,"maxLength":100,"description":"What the fact is about, in a few words. Use a remembered fact's title to replace that fact."}`
	factSchema    = subjectSchema + `,"fact":{"type":"string","minLength":1,"maxLength":1000},"days":{"type":"integer","minimum":1,"maximum":3650,"description":"How long to keep it: 365 by default."}`
)

// Tools declares the built-in tools. Each that changes memory is a write, so a person has a say in it.
func Tools() []tool.Tool {
	declare := func(name string, effect tool.Effect, description, properties, required string) tool.Tool {
		schema := jsontext.Value(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
		return tool.Tool{
			Name: name, Description: description, Server: tool.Builtin, Effect: effect, Idempotent: true, Timeout: gatherTimeout,
			Source: tool.Definition{Name: name, Description: description, InputSchema: schema},
		}
	}
	return []tool.Tool{
		declare(run.SearchTool, tool.Read, "Search your collections of documents for passages that you can cite.",
			`"query":{"type":"string","minLength":1,"description":"A question, or its key words."}`, `"query"`),
		declare(rememberTool, tool.Write, "Remember a fact about the requester for later tasks.", factSchema, `"subject","fact"`),
		declare(rememberSharedTool, tool.Write, "Remember a fact for everyone in the requester's tenant. The requester must be its admin.",
			factSchema+`,"roles":{"type":"array","items":{"type":"string"},"description":"Keeps it to the holders of one of these roles."}`, `"subject","fact"`),
		declare(forgetTool, tool.Write, "Forget a remembered fact about the requester.", subjectSchema, `"subject"`),
	}
}

// Call implements source.Caller for all of Tools.
func (s *Service) Call(ctx context.Context, _ spec.Server, request *tool.Request) tool.Response {
	text, err := s.perform(ctx, request)
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		return tool.Response{Status: tool.Failed, Boundary: fault.Harness, Text: "TOOL_ERROR: " + refusal.Message}
	} else if err != nil {
		s.log.Warn("a built-in tool failed", "task", request.Task, "tool", request.Tool.Name, "error", err)
		return tool.Response{Status: tool.Unknown, Boundary: fault.Runtime, Retryable: true, Text: "UNAVAILABLE: the database gave no answer."}
	}
	return tool.Response{Status: tool.OK, Text: text}
}

func (s *Service) perform(ctx context.Context, request *tool.Request) (string, error) {
	var args struct {
		Fact
		Query string `json:"query"`
	}
	if err := json.Unmarshal(request.Arguments, &args); err != nil {
		return "", fault.Invalid("The arguments cannot be read: %v", err)
	}
	by := request.Requester
	switch name := request.Tool.Source.Name; name {
	case run.SearchTool:
		return s.searchFor(ctx, request, args.Query)
	case forgetTool:
		deleted, err := s.queries.MemoryDeleteSubject(ctx, db.MemoryDeleteSubjectParams{Person: by.Key(), Tenant: by.Tenant, Subject: value.Clean(subjectKey(args.Subject), 1000)})
		return fmt.Sprintf(`{"forgotten":%d}`, deleted), err
	default:
		args.Shared = name == rememberSharedTool
		kept, err := s.remember(ctx, by, args.Fact, "proposed by the agent "+request.Agent+", and approved", &request.Task)
		return fmt.Sprintf(`{"remembered_until":%q}`, kept.Expires.UTC().Format(time.DateOnly)), err
	}
}

// searchedPassages is few, so that a result is shown whole even to a model with a small window.
const searchedPassages = 5

func (s *Service) searchFor(ctx context.Context, request *tool.Request, question string) (string, error) {
	pinned, err := s.config.Revision(ctx, request.Revision)
	if err != nil {
		return "", err
	}
	collections := collectionsOf(pinned.Agent(request.Agent), s.config.Known().Config)
	if len(collections) == 0 {
		return "", fault.Invalid("This agent has no collections to search.")
	}
	found, err := s.search(ctx, s.queries, query{reader: ReaderOf(request.Requester), collections: collections, question: question, most: searchedPassages})
	if err != nil {
		return "", err
	}
	result, err := json.Marshal(struct {
		Passages []citation.Passage `json:"passages"`
		Note     string             `json:"note,omitempty"`
	}{found.Passages, found.Note})
	return string(result), err
}
