package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/web/accountpage"
	"bridle/web/adminpage"
	"bridle/web/api"
	"bridle/web/inboxpage"
	"bridle/web/site"
	"bridle/web/taskpage"
	"bridle/web/tracepage"
)

// mount builds the site. The order of the calls is the order of the navigation.
func (a *App) mount() {
	s := site.New(a.People, a.Hub, a.Log)
	a.Site = s
	api.Probes(s, a.Keys, a.ready)
	api.Tasks(s, a.Tasks)
	api.Approvals(s, a.Inbox)
	api.Traces(s, a.Traces)
	api.Config(s, a.Admin)
	api.People(s, a.People)

	a.TaskPages = taskpage.Mount(s, a.Tasks, a.Admin)
	inboxpage.Mount(s, a.Inbox)
	tracepage.Mount(s, a.Traces)
	accountpage.Mount(s)
	s.Get("/admin", func(c echo.Context, _ identity.Person) error { return site.Redirect(c, "/admin/agents") })
	for _, section := range []adminpage.Section{adminpage.Agents(), adminpage.Models(), adminpage.Servers(a.Admin), adminpage.Tools()} {
		section.Mount(s, a.Admin)
	}
}

func (a *App) ready(ctx context.Context) error {
	switch {
	case !a.Engine.Accepting():
		return errors.New("this node is not taking tasks")
	case !a.Admin.Ready():
		return errors.New("the servers' tools are being listed")
	case a.Pool.Ping(ctx) != nil:
		return errors.New("the database cannot be reached")
	}
	return nil
}

// Serve answers on the listener until ctx ends, and then lets the requests in hand finish.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: a.Site.Echo, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	close(a.Site.Closing)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
