package mcp

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/spec"
	"bridle/internal/tool"
)

// resourceTools offer a server's resources to agents, so that a plan covers them like any read.
var resourceTools = []jsontext.Value{
	jsontext.Value(`{"name":"` + spec.ListResources + `","description":"Lists a page of the resources that this server holds, or of the templates for their URIs.",` +
		`"inputSchema":{"type":"object","properties":{"templates":{"type":"boolean"},"cursor":{"type":"string","description":"The nextCursor of the page before."}}}}`),
	jsontext.Value(`{"name":"` + spec.ReadResource + `","description":"Reads one of this server's resources.",` +
		`"inputSchema":{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"]}}`),
}

// hasResources looks for one, since many servers declare resources and have none.
func (c *connection) hasResources(ctx context.Context, e *exchange) (found bool) {
	if c.capabilities.Resources == nil {
		return false
	}
	for key, method := range map[string]protocol.MCPMethod{"resources": protocol.MethodResourcesList, "resourceTemplates": protocol.MethodResourcesTemplatesList} {
		page, _ := c.send(ctx, e, message{method: method}) // a failure here must not cost the tools
		found = found || gjson.GetBytes(page, key+".0").Exists() || gjson.GetBytes(page, "nextCursor").Str != ""
	}
	return found
}

// messageFor returns the request that a call stands for.
func messageFor(request *tool.Request) message {
	switch name := request.Tool.Source.Name; name {
	case spec.ReadResource:
		uri := gjson.GetBytes(request.Arguments, "uri").Str
		return message{method: protocol.MethodResourcesRead, name: uri, params: member(nil, "uri", quoted(uri))}
	case spec.ListResources:
		m := message{method: protocol.MethodResourcesList}
		if gjson.GetBytes(request.Arguments, "templates").Bool() {
			m.method = protocol.MethodResourcesTemplatesList
		}
		if cursor := gjson.GetBytes(request.Arguments, "cursor"); cursor.Type == gjson.String {
			m.params = member(nil, "cursor", quoted(cursor.Str))
		}
		return m
	default:
		return message{method: protocol.MethodToolsCall, name: name, params: member(member(nil, "name", quoted(name)), "arguments", request.Arguments)}
	}
}

func resourcePage(result []byte) tool.Response {
	return tool.Response{Status: tool.OK, Text: gjson.GetBytes(result, "{resources,resourceTemplates,nextCursor}").Raw}
}
