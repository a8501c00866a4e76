package app

import (
	"context"

	"bridle/internal/admin"
	"bridle/internal/auth"
	"bridle/web/api"
	"bridle/web/serverpage"
)

// openServers wires what MCP servers need beyond a connection.
func (a *App) openServers(context.Context) error {
	a.Admin.Credentials = &auth.ServerCredentials{Pool: a.Pool, Box: a.Box}
	a.Gate.Servers.Credentials, a.Gate.Servers.SignInPage = a.Admin.Credentials, a.PublicURL+serverpage.ConnectionsPath
	signIns := admin.ServerSignIns{Service: a.Admin, Redirect: a.PublicURL + serverpage.CallbackPath}
	serverpage.Mount(a.Site, signIns)
	api.Servers(a.Site, signIns)
	return nil
}
