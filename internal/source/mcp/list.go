package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/source"
	"bridle/internal/spec"
)

func (s *server) list(ctx context.Context) (listing spec.Listing, err error) {
	// A connection that has gone stale fails once, and a new one is tried.
	for stood := s.live() != nil; ; stood = false {
		c, err := s.connect(ctx)
		if err != nil {
			return listing, err
		}
		s.health.SetStale(false)
		began := time.Now()
		if listing, err = c.list(ctx); err == nil {
			s.health.Answered(began)
			return listing, nil
		}
		// A server that is at work on a call may only be slow.
		if _, answered := errors.AsType[*rpcError](err); c.busy() || ctx.Err() != nil || answered && c.kind == spec.Stdio {
			return listing, err
		}
		if s.retire(c); !stood {
			return listing, err
		}
	}
}

func (c *connection) list(ctx context.Context) (spec.Listing, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, source.ConnectTimeout, fmt.Errorf("it did not list its tools within %s", source.ConnectTimeout))
	defer cancel()
	e := &exchange{header: http.Header{}}
	c.begin(e)
	defer c.finish(e)
	listing := spec.Listing{Instructions: c.instructions, Tools: []jsontext.Value{}}
	tools, err := c.everyTool(ctx, e)
	for _, listed := range tools {
		definition := jsontext.Value(listed.Raw)
		if definition.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) != nil {
			definition = jsontext.Value("{}") // shown as unusable, at no cost to the others
		}
		if !slices.Contains([]string{spec.ListResources, spec.ReadResource}, listed.Get("name").Str) {
			listing.Tools = append(listing.Tools, definition)
		}
	}
	// Some servers have tools and do not say so.
	if _, answered := errors.AsType[*rpcError](err); err != nil && (!answered || c.capabilities.Tools != nil) {
		return listing, cmp.Or(context.Cause(ctx), err)
	}
	if c.hasResources(ctx, e) {
		listing.Tools = append(listing.Tools, resourceTools...)
	}
	return listing, nil
}

// everyTool reads all pages of the list. Only a page with no cursor is the last, and an empty one is a cursor too. But
// servers from before that rule end with an empty one, and answer it with an error or with their first page again.
func (c *connection) everyTool(ctx context.Context, e *exchange) (tools []gjson.Result, err error) {
	size, seen, afterEmpty := 0, map[string]bool{}, false
	for request := (message{method: protocol.MethodToolsList}); ; {
		page, err := c.send(ctx, e, request)
		if refusal, ok := errors.AsType[*rpcError](err); ok && afterEmpty && refusal.Code == protocol.INVALID_PARAMS {
			return tools, nil
		} else if err != nil {
			return tools, err
		}
		list, next := gjson.GetBytes(page, "tools"), gjson.GetBytes(page, "nextCursor")
		if !list.IsArray() && list.Type != gjson.Null {
			return tools, errors.New("its list of tools is not a list")
		}
		listed := list.Array()
		if afterEmpty && (len(listed) == 0 && next.Str == "" || slices.ContainsFunc(tools, func(t gjson.Result) bool { return t.Get("name").Str == list.Get("0.name").Str })) {
			return tools, nil
		}
		if tools, size = append(tools, listed...), size+len(page); len(tools) > source.MaxTools || size > source.MaxMessageBytes {
			return nil, fmt.Errorf("it lists more than %d tools, or more than 16 MiB of them", source.MaxTools)
		} else if next.Type != gjson.String {
			return tools, nil
		} else if seen[next.Str] || len(seen) >= source.MaxTools {
			return nil, errors.New("its list of tools has no last page")
		}
		seen[next.Str], afterEmpty, request.params = true, next.Str == "", member(nil, "cursor", quoted(next.Str))
	}
}
