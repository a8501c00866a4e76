package spec

import (
	"maps"
	"slices"
	"strings"

	"bridle/internal/value"
)

// secretsOn ties the tool's secrets to the address of its server.
func (t *Tool) secretsOn(d *Document, visit secretVisitor) {
	server, _ := Find(d.Servers, t.server())
	visitAll("headers", server.Recipient(), t.Headers, visit)
	visitAll("env", server.Command, t.Env, visit)
}

func (t *Tool) checkCredentials(c checker) {
	server, _ := Find(c.config.Document.Servers, t.server())
	c.need(len(t.Headers) == 0 || server.Recipient() != "", "headers", "headers belong to a server that has a url")
	c.need(len(t.Env) == 0 || server.Command != "", "env", "env belongs to a server that has a command")
	c.credentials(t.Headers, t.Env)
}

// Over returns the server as the tool reaches it: with the tool's own credentials in place of the server's.
func (t *Tool) Over(server Server) Server {
	if len(t.Headers) > 0 {
		headers := maps.Clone(t.Headers)
		for name, content := range server.Headers {
			if !hasHeader(t.Headers, name) {
				headers[name] = content
			}
		}
		server.Headers = headers
	}
	if len(t.Env) > 0 {
		server.Env = maps.Collect(maps.All(server.Env))
		maps.Copy(server.Env, t.Env)
	}
	return server
}

func hasHeader(headers map[string]Secret, name string) bool {
	return slices.ContainsFunc(value.Keys(headers), func(other string) bool { return strings.EqualFold(other, name) })
}
