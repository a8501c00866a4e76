package app

import (
	"context"

	"bridle/web/adminpage"
)

type serversArea struct{}

// openServers wires what MCP servers need beyond a connection.
func (a *App) openServers(context.Context) error {
	adminpage.Servers(a.Admin).Mount(a.Site, a.Admin)
	return nil
}
